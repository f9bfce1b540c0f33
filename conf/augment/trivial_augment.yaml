# TrivialAugment: one random operation for each image or clip, at a random magnitude
trivial_augment:
  _target_: daug_cli.augment.policy.PolicyScheme
  steps:
    - { operation: trivial_augment }
