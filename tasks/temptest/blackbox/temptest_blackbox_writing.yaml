include: ../_blackbox.yaml
task: temptest_blackbox_writing
test: {file: [writing_gpt35, writing_gpt4]}
train: {file: [xsum_gpt35, xsum_gpt4, pubmed_gpt35, pubmed_gpt4]}
held_out: {domain: writing}
published:
  - {system: TempTest (GPT-Neo-2.7B), detector: temptest, backbone: EleutherAI/gpt-neo-2.7B, source: "TempTest paper, Table 3", figures: {auroc/writer=gpt-3.5-turbo: 0.866, auroc/writer=gpt-4: 0.725}}
  - {system: Fast-DetectGPT (GPT-Neo-2.7B), detector: fast_detectgpt, backbone: EleutherAI/gpt-neo-2.7B, source: "TempTest paper, Table 3", figures: {auroc/writer=gpt-3.5-turbo: 0.861, auroc/writer=gpt-4: 0.727}}
  - {system: TempTest (Llama 3.1-8B), detector: temptest, backbone: meta-llama/Llama-3.1-8B, source: "TempTest paper, Table 4", figures: {auroc/writer=gpt-3.5-turbo: 0.755, auroc/writer=gpt-4: 0.693}}
  - {system: Fast-DetectGPT (Llama 3.1-8B), detector: fast_detectgpt, backbone: meta-llama/Llama-3.1-8B, source: "TempTest paper, Table 4", figures: {auroc/writer=gpt-3.5-turbo: 0.705, auroc/writer=gpt-4: 0.698}}
