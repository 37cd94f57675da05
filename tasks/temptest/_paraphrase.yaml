include: _length.yaml
derive:
  prompt: {tokens: 30}
  write: {tokens: 300}
  paraphrase: true
  cut: {tokens: 100}
