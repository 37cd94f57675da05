include: _raid.yaml
task: raid_attacks
finetune: {train: {file: clean, part: train}, epochs: 1}
test: {file: attacked, part: test}
report:
  protocol: raid
  measures: [recall_at_5fpr, recall_at_1fpr, auroc]
  cluster: source_id
  cells:
    no_attack: {attack: none}
    whitespace: {attack: whitespace}
    upper_lower: {attack: upper_lower}
    synonym: {attack: synonym}
    perplexity_misspelling: {attack: perplexity_misspelling}
    paraphrase: {attack: paraphrase}
    number: {attack: number}
    insert_paragraphs: {attack: insert_paragraphs}
    homoglyph: {attack: homoglyph}
    article_deletion: {attack: article_deletion}
    alternative_spelling: {attack: alternative_spelling}
    zero_width_space: {attack: zero_width_space}
  summaries:
    mean_of_attacks:
      of: &attacks [whitespace, upper_lower, synonym, perplexity_misspelling, paraphrase, number,
        insert_paragraphs, homoglyph, article_deletion, alternative_spelling, zero_width_space]
    attacks_vs_none: {of: *attacks, minus: no_attack}
published:
  - system: PAWN (GPT-2)
    detector: pawn
    backbone: openai-community/gpt2
    source: PAWN paper, Table 12, on its own split
    figures:
      recall_at_5fpr/no_attack: 0.9915
      recall_at_5fpr/whitespace: 0.9376
      recall_at_5fpr/upper_lower: 0.978
      recall_at_5fpr/synonym: 0.9777
      recall_at_5fpr/perplexity_misspelling: 0.9856
      recall_at_5fpr/paraphrase: 0.853
      recall_at_5fpr/number: 0.9912
      recall_at_5fpr/insert_paragraphs: 0.9979
      recall_at_5fpr/homoglyph: 0.8959
      recall_at_5fpr/article_deletion: 0.986
      recall_at_5fpr/alternative_spelling: 0.9902
      recall_at_5fpr/zero_width_space: 1.0
      recall_at_5fpr/mean_of_attacks: 0.963
  - system: PAWN (Llama-3.2-1B)
    detector: pawn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 12, on its own split
    figures:
      recall_at_5fpr/no_attack: 0.9971
      recall_at_5fpr/whitespace: 0.9895
      recall_at_5fpr/upper_lower: 0.9886
      recall_at_5fpr/synonym: 0.9803
      recall_at_5fpr/perplexity_misspelling: 0.9932
      recall_at_5fpr/paraphrase: 0.858
      recall_at_5fpr/number: 0.9971
      recall_at_5fpr/insert_paragraphs: 0.9993
      recall_at_5fpr/homoglyph: 0.9748
      recall_at_5fpr/article_deletion: 0.9932
      recall_at_5fpr/alternative_spelling: 0.9964
      recall_at_5fpr/zero_width_space: 0.9863
      recall_at_5fpr/mean_of_attacks: 0.9779
  - system: Longformer
    source: PAWN paper, Table 12, on its own split
    figures:
      recall_at_5fpr/no_attack: 0.9903
      recall_at_5fpr/mean_of_attacks: 0.9415
  - system: RoBERTa
    source: PAWN paper, Table 12, on its own split
    figures:
      recall_at_5fpr/no_attack: 0.9954
      recall_at_5fpr/mean_of_attacks: 0.9434
