group: m4_language
task:
  - m4_language_arabic
  - m4_language_bulgarian
  - m4_language_chinese
  - m4_language_english
  - m4_language_german
  - m4_language_indonesian
  - m4_language_italian
  - m4_language_russian
  - m4_language_urdu
metadata:
  aigt_average: plain
  published:
    - system: PAWN (GPT-2)
      detector: pawn
      backbone: openai-community/gpt2
      source: PAWN paper, Table 9, on its own split
      figures: {accuracy: 0.6704, macro_f1: 0.6437, auroc: 0.771}
    - system: PAWN (Llama-3.2-1B)
      detector: pawn
      backbone: meta-llama/Llama-3.2-1B-Instruct
      source: PAWN paper, Table 9, on its own split
      figures: {accuracy: 0.822, macro_f1: 0.8146, auroc: 0.947}
    - system: XLM-RoBERTa
      source: PAWN paper, Table 9, on its own split
      figures: {accuracy: 0.7278, macro_f1: 0.6882}
