"""The runs of `make figures` and `make paper`, in the order of index.html."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Entry:
    """One `daug run`. `figures` gives the name in experiments/figures of each figure that is kept there."""

    name: str
    title: str
    claim: str
    overrides: tuple[str, ...]
    figures: dict[str, str] = field(default_factory=dict)
    quick_overrides: tuple[str, ...] = ()

    def list_overrides(self, budget: str) -> list[str]:
        """Return the arguments of `daug run` at `budget`, without `out`."""
        return [
            *self.overrides,
            *(self.quick_overrides if budget == "quick" else ()),
            f"budget={budget}",
            "subsets=true",
        ]


def _keep_names(*names: str) -> dict[str, str]:
    return {name: name for name in names}


ENTRIES = (
    Entry(
        "mnist_inpainting",
        "Ridge paper, figures 3 and 4: inpainting MNIST",
        "The theory matches simulation on real data, and augmentation lowers the risk.",
        ("+exp=mnist_inpainting",),
        {"risk": "inpainting_risk", "reconstructions": "inpainting_images"},
    ),
    Entry(
        "mnist_tuned",
        "Inpainting MNIST with λ tuned",
        "Not in the paper. It asks whether the gain remains against ridge at its best λ.",
        ("+exp=mnist_inpainting", "estimator=equivalent", "grid.ridge=${logspace:-4,0,9}"),
        _keep_names("heat_map"),
    ),
    Entry(
        "mnist_inpainting_features",
        "Ridge paper, figure 5: inpainting from random features",
        "The theory also matches simulation under a non-linear feature map.",
        ("+exp=mnist_inpainting_features",),
        {"risk": "inpainting_features"},
    ),
    Entry(
        "cifar10_pretrained",
        "The theory on a pretrained encoder",
        "Not in the paper. It asks whether the theory holds for a real network's features under an image policy.",
        ("+exp=cifar10_pretrained",),
        {"risk": "pretrained"},
    ),
    Entry(
        "synthetic_ridge",
        "Ridge paper, figure 1: risk against λ",
        "The theory matches simulation, and augmentation helps over the whole range of λ.",
        ("+exp=synthetic_ridge",),
        {"risk": "synthetic_ridge"},
    ),
    Entry(
        "synthetic_bias_variance",
        "Ridge paper, figure 2: bias and variance",
        "The gain is mostly in variance, and bias rises only under very strong augmentation.",
        ("+exp=synthetic_bias_variance",),
        {"risk": "bias_variance"},
    ),
    Entry(
        "synthetic_claims",
        "Where the claims of figures 1 and 2 hold",
        "Augmentation helps at every λ, and bias stays flat. The paper's settings are unknown, so this sweeps them.",
        ("+exp=synthetic_claims",),
        _keep_names("claims"),
    ),
    Entry(
        "synthetic_picked_ridge",
        "Figure 1 at a cell picked from the map",
        "Augmentation helps over the whole range of λ.",
        ("+exp=synthetic_picked_ridge",),
        {"risk": "picked_ridge"},
    ),
    Entry(
        "synthetic_picked_bias_variance",
        "Figure 2 around a cell picked from the map",
        "The gain is mostly in variance, and bias rises only under very strong augmentation.",
        ("+exp=synthetic_picked_bias_variance",),
        {"risk": "picked_bias_variance"},
    ),
    Entry(
        "synthetic_convergence",
        "Ridge paper, theorem 1: convergence",
        "The gap between the theory and one draw decreases with n, and increases as λ approaches 0.",
        ("+exp=synthetic_convergence",),
        _keep_names("convergence"),
    ),
    Entry(
        "pnl_table",
        "PNL paper: the table",
        "PNL gains 5.7 points on Sonar and 4.0 on Wine, and is level with no augmentation on images and speech.",
        ("+exp=pnl_table",),
        _keep_names("forest", "training"),
        quick_overrides=("~parts.cifar10",),  # a ResNet-18 that a CPU can train in minutes tells nothing
    ),
    Entry(
        "pnl_gains",
        "PNL's gain by amount and training size",
        "Not in the paper. It asks whether another amount or training size gives a gain on tables.",
        ("+exp=pnl_gains",),
        _keep_names("gains"),
    ),
    Entry(
        "pnl_samples",
        "PNL paper: samples and interpolation",
        "PNL generates new, recognisable samples from a low-dimensional projection, with no training.",
        ("+exp=pnl_samples",),
        _keep_names("samples_mnist", "decoders_mnist", "samples_cifar10", "decoders_cifar10", "interpolation_mnist"),
    ),
    Entry(
        "pnl_ablations",
        "PNL paper: ablations",
        "The bandwidth, the number of neighbours, and the shape and order control the samples.",
        ("+exp=pnl_ablations",),
        _keep_names("bandwidth", "neighbours", "shape_projections", "shape_samples", "shape_theta"),
    ),
    Entry(
        "pnl_energy",
        "PNL paper: interaction energy",
        "Higher orders capture interactions, and interpolating in θ adds less interaction energy than in pixels.",
        ("+exp=pnl_energy",),
        _keep_names("strength", "interpolation", "errors", "separability", "time_series"),
    ),
)
