# Your own table, .npz or .npy arrays, or directory of images or audio
_target_: daug_cli.data.file.File
path: ???
target: null # a column's name or index, or an array's name
test: null # a file or directory with the test set
# A null setting is inferred; docs/your-data.md describes each.
task: null # classification or regression
group: null # a column, or a regular expression over file names; each group is held out together
time: null # the time column of a forward split
split: auto # or random
types: {} # such as +dataset.types.zip=category
header: null
separator: null
decimal: null
date_format: null
missing: []
labels: [] # classes that are spelt like a missing value, such as NA
case: null # sensitive or insensitive
encoding: utf-8
sheet: null
size: 64 # images: the maximum length of the longer side, in pixels
rate: 8000 # audio: the sample rate, in Hz
seconds: null
