"""Image and audio operations on batches, and the policies that list them.

`export.py` copies the source of the modules that import torch into a user's policy.py, so the code that is evaluated is
the code that is exported. Those modules import only each other, torch, torchvision or torchaudio, NumPy and Pillow, and
use no syntax that is newer than Python 3.10.
"""
