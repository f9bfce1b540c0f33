defaults:
  - _self_
  - budget: quick
  - model: auto
  - dataset: gaussian
  - task: labels
  - features: identity
  - augment: [none, noise, masking]
  - estimator: [equivalent, monte_carlo]
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

grid:
  ridge: [1e-3]
  aspect_ratio: [0.25, 0.5, 1, 2, 4] # p/n
  alpha: [0.5] # the total weight of the copies in the loss
  copies: [.inf]
sampling: # for schemes and feature maps without a closed form
  draws: 100000 # the copy count for estimating the population moments
  copies: 8 # the copy count used for copies=inf
plot:
  kind: curves
  metrics: [risk, bias, variance]
  width: 7 # in inches: 7 spans two columns of a paper, and 3.4 fits one
  font: sans-serif
  font_size: 8
  title: null # replaces each figure's own; '' removes it
parts: {} # named lists of overrides, each run as one part of the experiment

seed: 0
device: auto
data_dir: ${oc.env:DAUG_DATA,null} # null is the user's cache directory
subsets: false # if a data set cannot be downloaded, use a subset in data_dir and label it
out: ${default_output_directory:} # a new directory under outputs/

hydra:
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: ${out}
    subdir: ${hydra.job.num}
  job:
    name: daug
  callbacks:
    sweep:
      _target_: daug_cli.cli.run.SweepCallback
  help:
    template: |
      usage: daug run [-m] [+exp=NAME] [GROUP=OPTION ...] [SETTING=VALUE ...]

        daug run +exp=mnist_inpainting dataset=mnist_5k 'grid.ridge=[1e-3,1e-2]'
        daug run dataset=sonar 'augment=[none,pnl]' estimator=classifier
        daug run -m +exp=synthetic_ridge seed=0,1,2 hydra/launcher=joblib

        -m                 run a job for each combination of comma-separated values
        --cfg job          print the settings and stop
        --config-dir DIR   also look for options in DIR
        out=DIR            the run's directory; give it again to continue an interrupted run

      `daug list` shows the experiments and options.
