# Speech Commands v0.02, 35 spoken words, as 1 s at 4 kHz (downloads 2.4 GB)
_target_: daug_cli.data.speech.SpeechCommands
url: https://storage.googleapis.com/download.tensorflow.org/data/speech_commands_v0.02.tar.gz
path: null # a directory with all clips or a subset, to use instead; a subset is labelled in the results
preset: # the PNL paper's settings
  model: m5
  pnl: { shape: [2, 5, 2, 5, 2, 5, 2, 2], order: 2, dim: 136, decoder_order: 3, k: 3 }
