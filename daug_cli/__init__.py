"""Will data augmentation help, which kind, and by how much?"""

from daug_cli.core.version import __version__ as __version__

# Lazy, because they load pandas, scikit-learn or torch, which would delay the start of every command.
lazy from daug_cli.api.frame_advice import Advice, compute_advice
lazy from daug_cli.api.frame_augmentation import augment_dataset
lazy from daug_cli.api.media_advice import PolicyAdvice
lazy from daug_cli.api.sampler import PNL
lazy from daug_cli.numerics.log_linear.many_body import many_body

__all__ = ["PNL", "Advice", "PolicyAdvice", "augment_dataset", "compute_advice", "many_body"]
