# @package _global_
# Not in the PNL paper: the gain against the amount added and the training size, on Sonar and Wine
defaults:
  - override /dataset: sonar
  - override /augment: [none, pnl_paper, pnl, smote]
  - override /estimator: classifier

augment:
  smote:
    allot: proportional
parts:
  sonar_amount:
    - dataset=sonar
    - &paper augment.pnl_paper.amount=[0.1,0.2,1,4]
    - &ours augment.pnl.amount=[0.1,0.2,1,4]
    - &smote augment.smote.amount=[0.1,0.2,1,4]
  sonar_size: [dataset=sonar, "estimator.classifier.rows=[20,40,80,166]"]
  wine_amount: [dataset=wine_quality, "estimator.classifier.rows=[1000]", *paper, *ours, *smote]
  wine_size: [dataset=wine_quality, "estimator.classifier.rows=[100,300,1000,3000]"]
