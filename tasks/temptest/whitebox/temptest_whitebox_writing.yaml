include: ../_whitebox.yaml
task: temptest_whitebox_writing
test: {file: writing}
train: {file: [xsum, squad]}
held_out: {domain: writing}
published:
  - {system: TempTest (Llama 3.1-8B), detector: temptest, backbone: meta-llama/Llama-3.1-8B, source: "TempTest paper, Table 1", figures: {auroc: 0.935}}
  - {system: Fast-DetectGPT (Llama 3.1-8B), detector: fast_detectgpt, backbone: meta-llama/Llama-3.1-8B, source: "TempTest paper, Table 1", figures: {auroc: 0.914}}
  - {system: Likelihood (Llama 3.1-8B), detector: log_likelihood, backbone: meta-llama/Llama-3.1-8B, source: "TempTest paper, Table 1", figures: {auroc: 0.806}}
  - {system: Log-rank (Llama 3.1-8B), detector: log_rank, backbone: meta-llama/Llama-3.1-8B, source: "TempTest paper, Table 1", figures: {auroc: 0.815}}
  - {system: Entropy (Llama 3.1-8B), detector: entropy, backbone: meta-llama/Llama-3.1-8B, source: "TempTest paper, Table 1", figures: {auroc: 0.516}}
  - {system: DetectGPT (Llama 3.1-8B), detector: detectgpt, backbone: meta-llama/Llama-3.1-8B, source: "TempTest paper, Table 1", figures: {auroc: 0.585}}
  - {system: DetectLLM (Llama 3.1-8B), detector: npr, backbone: meta-llama/Llama-3.1-8B, source: "TempTest paper, Table 1", figures: {auroc: 0.607}}
  - {system: TempTest (GPT2-XL), detector: temptest, backbone: openai-community/gpt2-xl, source: "TempTest paper, Table 1", figures: {auroc: 0.972}}
  - {system: Fast-DetectGPT (GPT2-XL), detector: fast_detectgpt, backbone: openai-community/gpt2-xl, source: "TempTest paper, Table 1", figures: {auroc: 0.969}}
  - {system: Likelihood (GPT2-XL), detector: log_likelihood, backbone: openai-community/gpt2-xl, source: "TempTest paper, Table 1", figures: {auroc: 0.888}}
  - {system: Log-rank (GPT2-XL), detector: log_rank, backbone: openai-community/gpt2-xl, source: "TempTest paper, Table 1", figures: {auroc: 0.887}}
  - {system: Entropy (GPT2-XL), detector: entropy, backbone: openai-community/gpt2-xl, source: "TempTest paper, Table 1", figures: {auroc: 0.52}}
  - {system: DetectGPT (GPT2-XL), detector: detectgpt, backbone: openai-community/gpt2-xl, source: "TempTest paper, Table 1", figures: {auroc: 0.798}}
  - {system: DetectLLM (GPT2-XL), detector: npr, backbone: openai-community/gpt2-xl, source: "TempTest paper, Table 1", figures: {auroc: 0.812}}
  - {system: TempTest (GPT-Neo-2.7B), detector: temptest, backbone: EleutherAI/gpt-neo-2.7B, source: "TempTest paper, Table 1", figures: {auroc: 0.963}}
  - {system: Fast-DetectGPT (GPT-Neo-2.7B), detector: fast_detectgpt, backbone: EleutherAI/gpt-neo-2.7B, source: "TempTest paper, Table 1", figures: {auroc: 0.963}}
  - {system: Likelihood (GPT-Neo-2.7B), detector: log_likelihood, backbone: EleutherAI/gpt-neo-2.7B, source: "TempTest paper, Table 1", figures: {auroc: 0.885}}
  - {system: Log-rank (GPT-Neo-2.7B), detector: log_rank, backbone: EleutherAI/gpt-neo-2.7B, source: "TempTest paper, Table 1", figures: {auroc: 0.883}}
  - {system: Entropy (GPT-Neo-2.7B), detector: entropy, backbone: EleutherAI/gpt-neo-2.7B, source: "TempTest paper, Table 1", figures: {auroc: 0.508}}
  - {system: DetectGPT (GPT-Neo-2.7B), detector: detectgpt, backbone: EleutherAI/gpt-neo-2.7B, source: "TempTest paper, Table 1", figures: {auroc: 0.757}}
  - {system: DetectLLM (GPT-Neo-2.7B), detector: npr, backbone: EleutherAI/gpt-neo-2.7B, source: "TempTest paper, Table 1", figures: {auroc: 0.774}}
  - {system: TempTest (GPT-J-6B), detector: temptest, backbone: EleutherAI/gpt-j-6b, source: "TempTest paper, Table 1", figures: {auroc: 0.96}}
  - {system: Fast-DetectGPT (GPT-J-6B), detector: fast_detectgpt, backbone: EleutherAI/gpt-j-6b, source: "TempTest paper, Table 1", figures: {auroc: 0.959}}
  - {system: Likelihood (GPT-J-6B), detector: log_likelihood, backbone: EleutherAI/gpt-j-6b, source: "TempTest paper, Table 1", figures: {auroc: 0.883}}
  - {system: Log-rank (GPT-J-6B), detector: log_rank, backbone: EleutherAI/gpt-j-6b, source: "TempTest paper, Table 1", figures: {auroc: 0.882}}
  - {system: Entropy (GPT-J-6B), detector: entropy, backbone: EleutherAI/gpt-j-6b, source: "TempTest paper, Table 1", figures: {auroc: 0.506}}
  - {system: DetectGPT (GPT-J-6B), detector: detectgpt, backbone: EleutherAI/gpt-j-6b, source: "TempTest paper, Table 1", figures: {auroc: 0.708}}
  - {system: DetectLLM (GPT-J-6B), detector: npr, backbone: EleutherAI/gpt-j-6b, source: "TempTest paper, Table 1", figures: {auroc: 0.735}}
  - {system: TempTest (OPT-2.7B), detector: temptest, backbone: facebook/opt-2.7b, source: "TempTest paper, Table 1", figures: {auroc: 0.964}}
  - {system: Fast-DetectGPT (OPT-2.7B), detector: fast_detectgpt, backbone: facebook/opt-2.7b, source: "TempTest paper, Table 1", figures: {auroc: 0.959}}
  - {system: Likelihood (OPT-2.7B), detector: log_likelihood, backbone: facebook/opt-2.7b, source: "TempTest paper, Table 1", figures: {auroc: 0.879}}
  - {system: Log-rank (OPT-2.7B), detector: log_rank, backbone: facebook/opt-2.7b, source: "TempTest paper, Table 1", figures: {auroc: 0.887}}
  - {system: Entropy (OPT-2.7B), detector: entropy, backbone: facebook/opt-2.7b, source: "TempTest paper, Table 1", figures: {auroc: 0.516}}
  - {system: DetectGPT (OPT-2.7B), detector: detectgpt, backbone: facebook/opt-2.7b, source: "TempTest paper, Table 1", figures: {auroc: 0.788}}
  - {system: DetectLLM (OPT-2.7B), detector: npr, backbone: facebook/opt-2.7b, source: "TempTest paper, Table 1", figures: {auroc: 0.816}}
