# Standard transformations: affine for images; gain, stretch and masks for audio; noise for tables
standard:
  _target_: daug_cli.augment.standard.Standard
  noise: 0.25 # tables: in units of each column's standard deviation
  rotation: 15 # images: the maximum angle in either direction, in degrees
  shift: 0.1
  scale: 0.1
  shear: 10
  crop: 0 # pixels of padding for a random crop
  flip: false
  padding: zeros # for uncovered pixels: zeros, border or reflection, which `advise` and `augment` use
  gain: 0.5 # audio: the minimum gain
  stretch: 0.1
  mask: 0.15 # the maximum width of the time and frequency masks, as a fraction of the axis
