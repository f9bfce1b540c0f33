# Synthetic: Gaussian inputs with a power-law spectrum, labelled by a random network
_target_: daug_cli.data.gaussian.Gaussian
dim: 100
decay: 1.0 # eigenvalue k is proportional to k^-decay
teacher: [200] # hidden widths; [] is a linear teacher
noise: 0.5 # the standard deviation of the label noise; the signal has variance 1
outputs: 1
rows: 50000
test_rows: 20000
