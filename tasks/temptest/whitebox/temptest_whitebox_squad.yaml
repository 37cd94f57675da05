include: ../_whitebox.yaml
task: temptest_whitebox_squad
test: {file: squad}
train: {file: [xsum, writing]}
held_out: {domain: squad}
published:
  - {system: TempTest (Llama 3.1-8B), detector: temptest, backbone: meta-llama/Llama-3.1-8B, source: "TempTest paper, Table 1", figures: {auroc: 0.893}}
  - {system: Fast-DetectGPT (Llama 3.1-8B), detector: fast_detectgpt, backbone: meta-llama/Llama-3.1-8B, source: "TempTest paper, Table 1", figures: {auroc: 0.869}}
  - {system: Likelihood (Llama 3.1-8B), detector: log_likelihood, backbone: meta-llama/Llama-3.1-8B, source: "TempTest paper, Table 1", figures: {auroc: 0.655}}
  - {system: Log-rank (Llama 3.1-8B), detector: log_rank, backbone: meta-llama/Llama-3.1-8B, source: "TempTest paper, Table 1", figures: {auroc: 0.697}}
  - {system: Entropy (Llama 3.1-8B), detector: entropy, backbone: meta-llama/Llama-3.1-8B, source: "TempTest paper, Table 1", figures: {auroc: 0.606}}
  - {system: DetectGPT (Llama 3.1-8B), detector: detectgpt, backbone: meta-llama/Llama-3.1-8B, source: "TempTest paper, Table 1", figures: {auroc: 0.498}}
  - {system: DetectLLM (Llama 3.1-8B), detector: npr, backbone: meta-llama/Llama-3.1-8B, source: "TempTest paper, Table 1", figures: {auroc: 0.538}}
  - {system: TempTest (GPT2-XL), detector: temptest, backbone: openai-community/gpt2-xl, source: "TempTest paper, Table 1", figures: {auroc: 0.964}}
  - {system: Fast-DetectGPT (GPT2-XL), detector: fast_detectgpt, backbone: openai-community/gpt2-xl, source: "TempTest paper, Table 1", figures: {auroc: 0.965}}
  - {system: Likelihood (GPT2-XL), detector: log_likelihood, backbone: openai-community/gpt2-xl, source: "TempTest paper, Table 1", figures: {auroc: 0.839}}
  - {system: Log-rank (GPT2-XL), detector: log_rank, backbone: openai-community/gpt2-xl, source: "TempTest paper, Table 1", figures: {auroc: 0.862}}
  - {system: Entropy (GPT2-XL), detector: entropy, backbone: openai-community/gpt2-xl, source: "TempTest paper, Table 1", figures: {auroc: 0.616}}
  - {system: DetectGPT (GPT2-XL), detector: detectgpt, backbone: openai-community/gpt2-xl, source: "TempTest paper, Table 1", figures: {auroc: 0.772}}
  - {system: DetectLLM (GPT2-XL), detector: npr, backbone: openai-community/gpt2-xl, source: "TempTest paper, Table 1", figures: {auroc: 0.538}}
  - {system: TempTest (GPT-Neo-2.7B), detector: temptest, backbone: EleutherAI/gpt-neo-2.7B, source: "TempTest paper, Table 1", figures: {auroc: 0.951}}
  - {system: Fast-DetectGPT (GPT-Neo-2.7B), detector: fast_detectgpt, backbone: EleutherAI/gpt-neo-2.7B, source: "TempTest paper, Table 1", figures: {auroc: 0.954}}
  - {system: Likelihood (GPT-Neo-2.7B), detector: log_likelihood, backbone: EleutherAI/gpt-neo-2.7B, source: "TempTest paper, Table 1", figures: {auroc: 0.794}}
  - {system: Log-rank (GPT-Neo-2.7B), detector: log_rank, backbone: EleutherAI/gpt-neo-2.7B, source: "TempTest paper, Table 1", figures: {auroc: 0.822}}
  - {system: Entropy (GPT-Neo-2.7B), detector: entropy, backbone: EleutherAI/gpt-neo-2.7B, source: "TempTest paper, Table 1", figures: {auroc: 0.634}}
  - {system: DetectGPT (GPT-Neo-2.7B), detector: detectgpt, backbone: EleutherAI/gpt-neo-2.7B, source: "TempTest paper, Table 1", figures: {auroc: 0.717}}
  - {system: DetectLLM (GPT-Neo-2.7B), detector: npr, backbone: EleutherAI/gpt-neo-2.7B, source: "TempTest paper, Table 1", figures: {auroc: 0.739}}
  - {system: TempTest (GPT-J-6B), detector: temptest, backbone: EleutherAI/gpt-j-6b, source: "TempTest paper, Table 1", figures: {auroc: 0.939}}
  - {system: Fast-DetectGPT (GPT-J-6B), detector: fast_detectgpt, backbone: EleutherAI/gpt-j-6b, source: "TempTest paper, Table 1", figures: {auroc: 0.94}}
  - {system: Likelihood (GPT-J-6B), detector: log_likelihood, backbone: EleutherAI/gpt-j-6b, source: "TempTest paper, Table 1", figures: {auroc: 0.747}}
  - {system: Log-rank (GPT-J-6B), detector: log_rank, backbone: EleutherAI/gpt-j-6b, source: "TempTest paper, Table 1", figures: {auroc: 0.78}}
  - {system: Entropy (GPT-J-6B), detector: entropy, backbone: EleutherAI/gpt-j-6b, source: "TempTest paper, Table 1", figures: {auroc: 0.645}}
  - {system: DetectGPT (GPT-J-6B), detector: detectgpt, backbone: EleutherAI/gpt-j-6b, source: "TempTest paper, Table 1", figures: {auroc: 0.667}}
  - {system: DetectLLM (GPT-J-6B), detector: npr, backbone: EleutherAI/gpt-j-6b, source: "TempTest paper, Table 1", figures: {auroc: 0.721}}
  - {system: TempTest (OPT-2.7B), detector: temptest, backbone: facebook/opt-2.7b, source: "TempTest paper, Table 1", figures: {auroc: 0.946}}
  - {system: Fast-DetectGPT (OPT-2.7B), detector: fast_detectgpt, backbone: facebook/opt-2.7b, source: "TempTest paper, Table 1", figures: {auroc: 0.941}}
  - {system: Likelihood (OPT-2.7B), detector: log_likelihood, backbone: facebook/opt-2.7b, source: "TempTest paper, Table 1", figures: {auroc: 0.795}}
  - {system: Log-rank (OPT-2.7B), detector: log_rank, backbone: facebook/opt-2.7b, source: "TempTest paper, Table 1", figures: {auroc: 0.814}}
  - {system: Entropy (OPT-2.7B), detector: entropy, backbone: facebook/opt-2.7b, source: "TempTest paper, Table 1", figures: {auroc: 0.6}}
  - {system: DetectGPT (OPT-2.7B), detector: detectgpt, backbone: facebook/opt-2.7b, source: "TempTest paper, Table 1", figures: {auroc: 0.676}}
  - {system: DetectLLM (OPT-2.7B), detector: npr, backbone: facebook/opt-2.7b, source: "TempTest paper, Table 1", figures: {auroc: 0.703}}
