# TB8 with the labels that the PAWN paper's figures imply; docs/mage.md gives the evidence.
include: _wild.yaml
task: mage_tb8_pawn
test: {file: paraphrased, count_as_human: {generator: paraphrased_human}}
published:
  - system: PAWN (GPT-2)
    detector: pawn
    backbone: openai-community/gpt2
    source: PAWN paper, Table 7
    figures: {human_recall: 0.87, machine_recall: 0.3913, avg_recall: 0.6306, auroc: 0.755}
  - system: PAWN (Llama-3.2-1B)
    detector: pawn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 7
    figures: {human_recall: 0.7753, machine_recall: 0.5587, avg_recall: 0.667, auroc: 0.735}
  - system: MPN (GPT-2)
    detector: pawn_mpn
    backbone: openai-community/gpt2
    source: PAWN paper, Table 7
    figures: {human_recall: 0.9097, machine_recall: 0.0737, avg_recall: 0.4917, auroc: 0.528}
  - system: MPN (Llama-3.2-1B)
    detector: pawn_mpn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 7
    figures: {human_recall: 0.9405, machine_recall: 0.1575, avg_recall: 0.549, auroc: 0.688}
  - system: HSFF (GPT-2)
    detector: pawn_hsff
    backbone: openai-community/gpt2
    source: PAWN paper, Table 7
    figures: {human_recall: 0.6575, machine_recall: 0.71, avg_recall: 0.6837, auroc: 0.756}
  - system: HSFF (Llama-3.2-1B)
    detector: pawn_hsff
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 7
    figures: {human_recall: 0.6408, machine_recall: 0.5813, avg_recall: 0.611, auroc: 0.664}
  - system: RADAR, fine-tuned on MAGE
    source: PAWN paper, Table 5
    figures: {human_recall: 0.5333, machine_recall: 0.9225, avg_recall: 0.7279, auroc: 0.84}
