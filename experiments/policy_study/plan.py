"""Which jobs make up each part of the policy study."""

from dataclasses import dataclass
from pathlib import Path

from daug_cli.core.seeds import create_numpy_rng
from daug_cli.operations.policy import OPERATIONS, TRIVIAL_AUGMENT, Policy, build_policy, parse_policy
from experiments.policy_study.datasets import AUDIO_SETS, DEVELOPMENT_SETS
from experiments.policy_study.jobs import Job

SEEDS = (0, 1, 2)
RANDOM_POLICY_COUNT = 20
SHUFFLED_RUN_COUNT = 20
FULL_SCORING_SIZE = 224
SHUFFLED_PROBE_SIZE = 64
IMAGE_CONTROL = build_policy("image", ["horizontal_flip", "translation", TRIVIAL_AUGMENT])
AUDIO_CONTROL = parse_policy([{"operation": name, "probability": 1} for name in ("time_mask", "frequency_mask")], "")


def sample_random_policy(index: int) -> Policy:
    """Return a policy that has each single image operation with probability 1/2."""
    rng = create_numpy_rng("random policy", index)
    return build_policy(
        "image", [name for name in OPERATIONS["image"] if name != TRIVIAL_AUGMENT and rng.random() < 0.5]
    )


@dataclass(frozen=True)
class StudyPlan:
    """The jobs for the sets `set_names`, whose results are in `directory`."""

    directory: Path
    set_names: tuple[str, ...]
    finetuning_size: int | None = None  # a reduced image side, for a slow machine

    @property
    def image_set_names(self) -> list[str]:
        """The sets of images."""
        return [name for name in self.set_names if name not in AUDIO_SETS]

    def build_job(self, set_name: str, model_name: str, **arguments: object) -> Job:
        """Return one job. Without `arguments` it is the advice."""
        if model_name == "finetune" and self.finetuning_size:
            arguments["size"] = self.finetuning_size
        return Job(self.directory, {"set_name": set_name, "model_name": model_name, **arguments})

    def list_trainings(self, set_name: str, model_name: str) -> dict[str, list[Job]]:
        """Return the seeds' trainings under `none`, `control` and, once the advice is known, `chosen`."""
        policies = {"none": [], "control": AUDIO_CONTROL if set_name in AUDIO_SETS else IMAGE_CONTROL}
        if advice := self.build_job(set_name, model_name).load_result():
            policies["chosen"] = advice["policy"]
        return {
            name: [self.build_job(set_name, model_name, policy=policy, seed=seed) for seed in SEEDS]
            for name, policy in policies.items()
        }

    def list_random_trainings(self, set_name: str) -> list[Job]:
        """Return one training of `cnn` under each random policy."""
        policies = map(sample_random_policy, range(RANDOM_POLICY_COUNT))
        return [self.build_job(set_name, "cnn", policy=policy, seed=SEEDS[0]) for policy in policies]

    def list_shuffled_runs(self, model_name: str) -> list[Job]:
        """Return the advice on shuffled labels, on each development set in turn."""
        options = {"size": SHUFFLED_PROBE_SIZE} if model_name == "probe" else {}
        return [
            self.build_job(DEVELOPMENT_SETS[seed % len(DEVELOPMENT_SETS)], model_name, label_seed=seed, **options)
            for seed in range(SHUFFLED_RUN_COUNT)
        ]

    def build_full_resolution_job(self, set_name: str) -> Job:
        """Return the probe's advice with operations scored at the backbone's own resolution."""
        return self.build_job(set_name, "probe", scoring_size=FULL_SCORING_SIZE)

    def list_jobs(self, part: str) -> list[Job]:
        """Return the jobs of `part` that can be named now. Finishing them may add more."""
        match part:
            case "probe":
                return [self.build_job(name, "probe") for name in self.set_names]
            case "cnn" | "finetune":
                advice_jobs = [self.build_job(name, part) for name in self.set_names]
                trainings = [jobs for name in self.set_names for jobs in self.list_trainings(name, part).values()]
                return advice_jobs + [job for jobs in trainings for job in jobs]
            case "random":
                return [job for name in self.image_set_names for job in self.list_random_trainings(name)]
            case "shuffled_probe" | "shuffled_cnn":
                return self.list_shuffled_runs(part.removeprefix("shuffled_"))
            case "resolution":
                names = [name for name in self.image_set_names if name in DEVELOPMENT_SETS]
                return [
                    job
                    for name in names
                    for job in (self.build_full_resolution_job(name), self.build_job(name, "probe"))
                ]
        raise ValueError(f"there is no part {part!r}")
