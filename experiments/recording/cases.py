"""The recorded commands: every command, estimator, scheme, feature map and `advise` model.

`{out}` stands for the output directory of a case.
"""

ROW_SCHEMES = "none,noise,masking,salt_pepper,heteroskedastic,mixture,standard,duplicate"
FITTED_SCHEMES = "pnl,pnl_paper,guided,smote,mixup,autoencoder"
RIDGE = "out={out} sampling.draws=2000 budget.trials=4"
GAUSSIAN = "dataset.dim=12 dataset.rows=600 dataset.test_rows=300"
CLASSIFIER = "out={out} estimator=classifier estimator.classifier.epochs=2 estimator.classifier.repeats=2"
ALL_RIDGE_ESTIMATORS = "estimator=[equivalent,equivalent_local,monte_carlo,leave_one_out]"
ALL_SCHEMES = f"augment=[{ROW_SCHEMES},{FITTED_SCHEMES},manifold_mixup] augment.autoencoder.epochs=2"
FITTED = f"augment=[{FITTED_SCHEMES}] augment.autoencoder.epochs=2 estimator=monte_carlo grid.copies=[2]"
ONE_SIZE = "grid.aspect_ratio=[0.5] plot.metrics=[risk]"
TABLE = "dataset=file dataset.path=table.csv"
TABLE_SCHEMES = f"{ROW_SCHEMES},{FITTED_SCHEMES}".split(",")[1:]
ADVISE_MODELS = ("ridge", "random_features", "logistic", "knn", "forest", "mlp")

RIDGE_CASES = {
    "closed_forms": f"{GAUSSIAN} augment=[{ROW_SCHEMES}] {ALL_RIDGE_ESTIMATORS} {ONE_SIZE} grid.copies=[inf,2]",
    "label_noise": f"{GAUSSIAN} augment=heteroskedastic augment.heteroskedastic.change_labels=true "
    f"{ALL_RIDGE_ESTIMATORS} {ONE_SIZE} grid.copies=[inf,3]",
    "heat_map": f"{GAUSSIAN} grid.ridge=[1e-3,1e-2,0.1,1,10] grid.aspect_ratio=[0.5,2] plot.metrics=[risk]",
    "inpainting": f"dataset=digits task=inpainting augment=[{ROW_SCHEMES}] grid.aspect_ratio=[0.5,2]",
    "fitted_images": f"dataset=digits {FITTED} {ONE_SIZE}",
    "fitted_table": f"{TABLE} dataset.target=price {FITTED} {ONE_SIZE}",
    "random_mlp": f"{GAUSSIAN} features=random_mlp features.widths=[20] {ALL_RIDGE_ESTIMATORS} {ONE_SIZE}",
    "random_fourier": f"{TABLE} dataset.target=label features=random_fourier features.width=16 {ONE_SIZE}",
    "resnet18": "dataset=file dataset.path=images task=inpainting features=resnet18 estimator=monte_carlo "
    "augment=[none,standard,noise] grid.copies=[1] grid.aspect_ratio=[64] plot.metrics=[risk]",
    "groups": f"dataset=file dataset.path=groups.csv dataset.target=price estimator=leave_one_out {ONE_SIZE}",
    "series": f"dataset=file dataset.path=series.csv dataset.target=price estimator=leave_one_out {ONE_SIZE}",
    "plugins": "--config-dir plugins dataset=blobs features=squares augment=[none,jitter,shrink] "
    f"estimator=[monte_carlo,row_count] augment.jitter.sigma=[0.1,0.5] {ONE_SIZE}",
    "plugin_closed_form": f"--config-dir plugins dataset=blobs augment=jitter {ONE_SIZE}",
    "convergence": "+exp=synthetic_convergence ~parts.n200 ~parts.n400 ~parts.n800 "
    "dataset.rows=900 dataset.test_rows=300",
    "sweep": f"-m {GAUSSIAN} seed=0,1 {ONE_SIZE}",
}
CLASSIFIER_CASES = {
    "table": f"{TABLE} dataset.target=label {ALL_SCHEMES}",
    "digits": f"dataset=digits {ALL_SCHEMES} estimator.classifier.rows=[100]",
    "sizes": "dataset=digits augment=[none,smote] estimator.classifier.rows=[40,80]",
    "test_file": f"{TABLE} dataset.target=label dataset.test=test.csv augment=[none,noise] plot.kind=pnl_table",
    "paper": "dataset=digits augment=[none,mixup] estimator.classifier.protocol=paper",
    "series": "dataset=file dataset.path=series.csv dataset.target=label dataset.time=date augment=[none,smote]",
    "resnet18": "dataset=file dataset.path=images dataset.size=8 augment=[standard,manifold_mixup]",
    "m5": "dataset=file dataset.path=clips augment=[none,standard,masking,pnl]",
    "plugins": "--config-dir plugins dataset=blobs model=linear augment=[none,jitter,shrink]",
}
PAPER_FIGURE_CASES = {
    "energy": "+exp=pnl_energy",
    "samples": "+exp=pnl_samples dataset=digits ~parts.mnist ~parts.cifar10 estimator.pnl_samples.per_class=20 "
    "augment.autoencoder.epochs=2",
    "ablations": "+exp=pnl_ablations dataset=digits estimator.pnl_ablations.per_class=20 "
    "estimator.pnl_ablations.shapes=[[[4,2,4,2],2]]",
}
ADVISE_CASES = {
    **{f"{model}_classes": f"table.csv --target label --model {model} --json" for model in ADVISE_MODELS},
    **{f"{model}_real": f"table.csv --target price --model {model}" for model in ("ridge", "knn", "forest", "mlp")},
    "test_file": "table.csv --target price --test test.csv --model random_features --sample 40 --json",
    "groups": "groups.csv --target label",
    "series": "series.csv --target price --ignore-rule mass",
    "arrays": "arrays.npz --seed 3",
    "images": "images --model ridge",
    "policy": "images --backbone random",
    "clips": "clips --model knn",
}
AUGMENT_CASES = {
    **{
        f"{scheme}_{target}": f"table.csv --target {target} --rows 30 --scheme {scheme} -o {{out}}/new.csv"
        for scheme in TABLE_SCHEMES
        for target in ("label", "price")
    },
    "report": "table.csv --target label --balance --report --require a<3.5 -o {out}/new.csv",
    "semicolon": "semicolon.csv --target label --rows 20 -o {out}/new.csv",
    "excel": "table.xlsx --target label --rows 20 -o {out}/new.xlsx",
    "parquet": "table.parquet --target price --rows 20 -o {out}/new.parquet",
    "arrays": "arrays.npz --rows 20 -o {out}/new.npz",
    "pixels": "pixels.npz --rows 20 -o {out}/new.npz",
    **{
        f"{source}_{scheme}": f"{source} --rows 6 --scheme {scheme} -o {{out}}/new"
        for source in ("images", "clips")
        for scheme in ("standard", "pnl", "noise")
    },
}

CASES = {
    "list": "list",
    **{f"ridge_{name}": f"run {arguments} {RIDGE}" for name, arguments in RIDGE_CASES.items()},
    **{f"classifier_{name}": f"run {arguments} {CLASSIFIER}" for name, arguments in CLASSIFIER_CASES.items()},
    **{f"figures_{name}": f"run {arguments} out={{out}}" for name, arguments in PAPER_FIGURE_CASES.items()},
    **{f"advise_{name}": f"advise {arguments} -o {{out}}" for name, arguments in ADVISE_CASES.items()},
    **{f"augment_{name}": f"augment {arguments}" for name, arguments in AUGMENT_CASES.items()},
}
