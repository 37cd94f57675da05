include: ../_whitebox.yaml
task: temptest_whitebox_xsum
test: {file: xsum}
train: {file: [squad, writing]}
held_out: {domain: xsum}
published:
  - {system: TempTest (Llama 3.1-8B), detector: temptest, backbone: meta-llama/Llama-3.1-8B, source: "TempTest paper, Table 1", figures: {auroc: 0.848}}
  - {system: Fast-DetectGPT (Llama 3.1-8B), detector: fast_detectgpt, backbone: meta-llama/Llama-3.1-8B, source: "TempTest paper, Table 1", figures: {auroc: 0.79}}
  - {system: Likelihood (Llama 3.1-8B), detector: log_likelihood, backbone: meta-llama/Llama-3.1-8B, source: "TempTest paper, Table 1", figures: {auroc: 0.662}}
  - {system: Log-rank (Llama 3.1-8B), detector: log_rank, backbone: meta-llama/Llama-3.1-8B, source: "TempTest paper, Table 1", figures: {auroc: 0.683}}
  - {system: Entropy (Llama 3.1-8B), detector: entropy, backbone: meta-llama/Llama-3.1-8B, source: "TempTest paper, Table 1", figures: {auroc: 0.573}}
  - {system: DetectGPT (Llama 3.1-8B), detector: detectgpt, backbone: meta-llama/Llama-3.1-8B, source: "TempTest paper, Table 1", figures: {auroc: 0.555}}
  - {system: DetectLLM (Llama 3.1-8B), detector: npr, backbone: meta-llama/Llama-3.1-8B, source: "TempTest paper, Table 1", figures: {auroc: 0.593}}
  - {system: TempTest (GPT2-XL), detector: temptest, backbone: openai-community/gpt2-xl, source: "TempTest paper, Table 1", figures: {auroc: 0.967}}
  - {system: Fast-DetectGPT (GPT2-XL), detector: fast_detectgpt, backbone: openai-community/gpt2-xl, source: "TempTest paper, Table 1", figures: {auroc: 0.966}}
  - {system: Likelihood (GPT2-XL), detector: log_likelihood, backbone: openai-community/gpt2-xl, source: "TempTest paper, Table 1", figures: {auroc: 0.851}}
  - {system: Log-rank (GPT2-XL), detector: log_rank, backbone: openai-community/gpt2-xl, source: "TempTest paper, Table 1", figures: {auroc: 0.846}}
  - {system: Entropy (GPT2-XL), detector: entropy, backbone: openai-community/gpt2-xl, source: "TempTest paper, Table 1", figures: {auroc: 0.612}}
  - {system: DetectGPT (GPT2-XL), detector: detectgpt, backbone: openai-community/gpt2-xl, source: "TempTest paper, Table 1", figures: {auroc: 0.781}}
  - {system: DetectLLM (GPT2-XL), detector: npr, backbone: openai-community/gpt2-xl, source: "TempTest paper, Table 1", figures: {auroc: 0.811}}
  - {system: TempTest (GPT-Neo-2.7B), detector: temptest, backbone: EleutherAI/gpt-neo-2.7B, source: "TempTest paper, Table 1", figures: {auroc: 0.963}}
  - {system: Fast-DetectGPT (GPT-Neo-2.7B), detector: fast_detectgpt, backbone: EleutherAI/gpt-neo-2.7B, source: "TempTest paper, Table 1", figures: {auroc: 0.963}}
  - {system: Likelihood (GPT-Neo-2.7B), detector: log_likelihood, backbone: EleutherAI/gpt-neo-2.7B, source: "TempTest paper, Table 1", figures: {auroc: 0.844}}
  - {system: Log-rank (GPT-Neo-2.7B), detector: log_rank, backbone: EleutherAI/gpt-neo-2.7B, source: "TempTest paper, Table 1", figures: {auroc: 0.838}}
  - {system: Entropy (GPT-Neo-2.7B), detector: entropy, backbone: EleutherAI/gpt-neo-2.7B, source: "TempTest paper, Table 1", figures: {auroc: 0.624}}
  - {system: DetectGPT (GPT-Neo-2.7B), detector: detectgpt, backbone: EleutherAI/gpt-neo-2.7B, source: "TempTest paper, Table 1", figures: {auroc: 0.766}}
  - {system: DetectLLM (GPT-Neo-2.7B), detector: npr, backbone: EleutherAI/gpt-neo-2.7B, source: "TempTest paper, Table 1", figures: {auroc: 0.787}}
  - {system: TempTest (GPT-J-6B), detector: temptest, backbone: EleutherAI/gpt-j-6b, source: "TempTest paper, Table 1", figures: {auroc: 0.949}}
  - {system: Fast-DetectGPT (GPT-J-6B), detector: fast_detectgpt, backbone: EleutherAI/gpt-j-6b, source: "TempTest paper, Table 1", figures: {auroc: 0.949}}
  - {system: Likelihood (GPT-J-6B), detector: log_likelihood, backbone: EleutherAI/gpt-j-6b, source: "TempTest paper, Table 1", figures: {auroc: 0.825}}
  - {system: Log-rank (GPT-J-6B), detector: log_rank, backbone: EleutherAI/gpt-j-6b, source: "TempTest paper, Table 1", figures: {auroc: 0.821}}
  - {system: Entropy (GPT-J-6B), detector: entropy, backbone: EleutherAI/gpt-j-6b, source: "TempTest paper, Table 1", figures: {auroc: 0.62}}
  - {system: DetectGPT (GPT-J-6B), detector: detectgpt, backbone: EleutherAI/gpt-j-6b, source: "TempTest paper, Table 1", figures: {auroc: 0.702}}
  - {system: DetectLLM (GPT-J-6B), detector: npr, backbone: EleutherAI/gpt-j-6b, source: "TempTest paper, Table 1", figures: {auroc: 0.733}}
  - {system: TempTest (OPT-2.7B), detector: temptest, backbone: facebook/opt-2.7b, source: "TempTest paper, Table 1", figures: {auroc: 0.964}}
  - {system: Fast-DetectGPT (OPT-2.7B), detector: fast_detectgpt, backbone: facebook/opt-2.7b, source: "TempTest paper, Table 1", figures: {auroc: 0.945}}
  - {system: Likelihood (OPT-2.7B), detector: log_likelihood, backbone: facebook/opt-2.7b, source: "TempTest paper, Table 1", figures: {auroc: 0.842}}
  - {system: Log-rank (OPT-2.7B), detector: log_rank, backbone: facebook/opt-2.7b, source: "TempTest paper, Table 1", figures: {auroc: 0.842}}
  - {system: Entropy (OPT-2.7B), detector: entropy, backbone: facebook/opt-2.7b, source: "TempTest paper, Table 1", figures: {auroc: 0.569}}
  - {system: DetectGPT (OPT-2.7B), detector: detectgpt, backbone: facebook/opt-2.7b, source: "TempTest paper, Table 1", figures: {auroc: 0.707}}
  - {system: DetectLLM (OPT-2.7B), detector: npr, backbone: facebook/opt-2.7b, source: "TempTest paper, Table 1", figures: {auroc: 0.731}}
