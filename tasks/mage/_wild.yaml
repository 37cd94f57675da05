include: _mage.yaml
held_out:
  domain: [cnn, dialogsum, imdb, pubmed]
  generator: [gpt4, gpt-4] # MAGE's spelling and Fast-DetectGPT's
