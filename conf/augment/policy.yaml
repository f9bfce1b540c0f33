# A list of image or audio operations, such as the policy.yaml that `daug advise` writes
policy:
  _target_: daug_cli.augment.policy.PolicyScheme
  file: null # a YAML file, which replaces `steps`
  steps:
    - { operation: translation, probability: 0.8, strength: 1 }
