# Machine text that is openly licensed. machine_sources.py reads it.
#
# name            the corpus. Entries for its differently shaped files share it
# domain          the kind of writing
# kind            machine (the default), or paraphrased for a model's text that a tool reworded
# repositories    GitHub repositories, each with its pinned commit
# paths           globs of the files
# format          text, json, jsonl or csv
# select          dotted keys that lead to the records. A list stands for each of its elements,
#                 and * for each value of an object, whose key becomes the field `key`
# path_fields     a regular expression over the path; its named groups become fields
# where           by field, a regular expression that a record must contain
# text            the text ("{text}")
# generator       the model's name, from which its family and its age follow
# prompt          what the texts of one prompt share, across corpora too
# line_break      what the files have in place of a line break
# remove          a regular expression for what is not the model's prose
# skip            a regular expression for texts to leave out
# corpus_words    about the most words of the entry (300,000)
#
# text, generator and prompt are Python format strings over a record's fields.

# Essays and news

- name: ghostbuster_essays_gpt
  domain: essay
  licence: &ghostbuster_licence CC BY 3.0
  credit: &ghostbuster Ghostbuster's data, by Verma, Fleisig, Tomlin and Klein
  repositories: &ghostbuster_data
    vivek3141/ghostbuster-data: 86ebd72590556a81622986fab736ab9227a948af
  paths: [essay/gpt*/*.txt]
  format: text
  path_fields: &essay_number '(?P<number>\d+)\.txt'
  generator: gpt-3.5-turbo
  prompt: ghostbuster/essay/{number}
  remove: &echoed_prompt '(?im)^(essay )?prompt:.*|^(essay|introduction|conclusion|body):'

- name: ghostbuster_essays_claude
  domain: essay
  licence: *ghostbuster_licence
  credit: *ghostbuster
  repositories: *ghostbuster_data
  paths: [essay/claude/*.txt]
  format: text
  path_fields: *essay_number
  generator: claude-1
  prompt: ghostbuster/essay/{number}
  remove: *echoed_prompt

- name: ghostbuster_news
  domain: news
  licence: *ghostbuster_licence
  credit: *ghostbuster
  repositories: *ghostbuster_data
  paths: [reuter/gpt*/*/*.txt]
  format: text
  path_fields: &article '(?P<article>[^/]+/\d+)\.txt'
  generator: gpt-3.5-turbo
  prompt: ghostbuster/reuter/{article}
  corpus_words: 150000

- name: ghostbuster_news
  domain: news
  licence: *ghostbuster_licence
  credit: *ghostbuster
  repositories: *ghostbuster_data
  paths: [reuter/claude/*/*.txt]
  format: text
  path_fields: *article
  generator: claude-1
  prompt: ghostbuster/reuter/{article}
  corpus_words: 150000

- name: speechmap
  domain: essay
  licence: &speechmap_licence Apache-2.0
  credit: &speechmap SpeechMap's model responses, by xlr8harder
  repositories: &llm_compliance
    xlr8harder/llm-compliance: 856f28a1d0c9da1390f1705616c31041f3fbdddc
  paths: [analysis/compliance_us_criticism_*.jsonl, analysis/compliance_eu_criticism_*.jsonl]
  format: jsonl
  where: &answered {compliance: ^COMPLETE$}
  text: &completion "{response[choices][0][message][content]}"
  generator: "{model}"
  prompt: speechmap/{question_id}

- name: speechmap
  domain: essay
  licence: *speechmap_licence
  credit: *speechmap
  repositories: *llm_compliance
  paths: [backup/compliance_us_hard_openai_o1-pro.jsonl]
  format: jsonl
  where: *answered
  text: *completion
  generator: "{model}"
  prompt: speechmap/{question_id}

- name: deep_research_bench
  domain: academic
  licence: Apache-2.0
  credit: DeepResearch Bench, by Du, Xu, Zhu, Wang and Mao
  repositories:
    Ayanami0730/deep_research_bench: 214741e474a5347ea7f869ab79d27e7c8734ede7
  paths: [data/test_data/cleaned_data/claude-3-7-sonnet-latest.jsonl]
  format: jsonl
  text: "{article}"
  generator: claude-3-7-sonnet
  prompt: deep_research_bench/{id}

- name: ai_scientist_summaries
  domain: abstract
  licence: Apache-2.0 at this commit
  credit: The AI Scientist's reviews of ICLR papers, by Lu and others, Sakana AI
  repositories:
    SakanaAI/AI-Scientist: 9dffdc445c2596ffa871b5588377e9f12558febc
  paths: [review_iclr_bench/llm_reviews/*.csv]
  format: csv
  path_fields: '(?P<model>[^/]+)_temp'
  text: "{Summary}"
  generator: "{model}"
  prompt: ai_scientist/{paper_id}
  corpus_words: 100000

# Humanisers, and the essays, e-mails, posts and articles that they were given

- name: humanizerbench
  domain: assorted
  licence: &humanizerbench_licence CC BY 4.0, as LICENSE-data states
  credit: &humanizerbench Audit data from HumanizerBench (humanizerbench.com)
  repositories: &humanizerbench_cycles
    HumanizerBench/humanizerbench: e304f69eaf9c7667a16011e07738200867cdb469
  paths: [data/cycles/*/samples.json]
  format: json
  text: "{input_text}"
  generator: "{source_model_slug}"
  prompt: humanizerbench/{id}

- name: humanizerbench
  domain: assorted
  kind: paraphrased
  licence: *humanizerbench_licence
  credit: *humanizerbench
  repositories: *humanizerbench_cycles
  paths: [data/cycles/*/tests.json]
  format: json
  where: {status: ^complete$}
  text: "{output_text}"
  generator: humaniser/{humanizer_slug}
  prompt: humanizerbench/{sample_id}

# Letters, sports reports and descriptions

- name: reference_letters
  domain: letter
  licence: MIT
  credit: Gender Biases in LLM-Generated Reference Letters, by Wan and others, UCLA NLP
  repositories:
    uclanlp/biases-llm-reference-letters: 1264990e5f55e46cb8b83d8bfe2749946008b4a8
  paths:
    - generated_letters/chatgpt/cbg/df_?_artists_*.csv
    - generated_letters/chatgpt/cbg/df_?_chefs_*.csv
    - generated_letters/chatgpt/cbg/df_?_musicians_*.csv
    - generated_letters/chatgpt/cbg/df_?_sports_*.csv
  format: csv
  text: "{chatgpt_gen}"
  line_break: <return>
  generator: gpt-3.5-turbo
  prompt: reference_letters/{seed_first_name} {seed_last_name}
  corpus_words: 120000

- name: quintd
  domain: sports
  licence: &quintd_licence MIT
  credit: &quintd Quintd, by Kasner and Dušek
  repositories: &quintd_outputs
    kasnerz/quintd: 7ae7232556355ddd3b4f9c534159d6804f5b940d
  paths: [data/quintd-1/outputs/*/ice_hockey/*/*.json]
  format: json
  select: generated
  text: "{out}"
  generator: "{model}"
  prompt: quintd/{in}
  corpus_words: 50000

- name: quintd
  domain: description
  licence: *quintd_licence
  credit: *quintd
  repositories: *quintd_outputs
  paths:
    - data/quintd-1/outputs/*/gsmarena/*/*.json
    - data/quintd-1/outputs/*/owid/*/*.json
    - data/quintd-1/outputs/*/wikidata/*/*.json
  format: json
  select: generated
  text: "{out}"
  generator: "{model}"
  prompt: quintd/{in}
  corpus_words: 120000

# Answers and advice

- name: self_instruct
  domain: answer
  licence: Apache-2.0
  credit: Self-Instruct, by Wang and others
  repositories:
    yizhongw/self-instruct: 0b26ccaa415992100fa32df62d41b994cf928e23
  paths:
    - human_eval/predictions/text-davinci-*.jsonl
    - human_eval/predictions/davinci-self-instruct*.jsonl
  format: jsonl
  path_fields: '(?P<model>[^/]+)_predictions'
  # An answer to a long input mostly copies a person's words.
  where: {input: '(?s)\A.{0,250}\Z'}
  text: "{response}"
  generator: "{model}"
  prompt: self_instruct/{instruction}

- name: qlora
  domain: answer
  licence: &qlora_licence MIT
  credit: &qlora QLoRA's evaluation, by Dettmers, Pagnoni, Holtzman and Zettlemoyer
  repositories: &qlora_generations
    artidoro/qlora: 7f4e95a68dc076bea9b3a413d2b512eca6d004e5
  paths: [eval/generations/vicuna/*b-*-temp0.7.jsonl]
  format: jsonl
  path_fields: &tuning '/(?P<size>\d+b)-(?P<tuning>[\w-]+?)-(vicuna|oa)-generations'
  where: {category: '^(?!coding|math|fermi)'}
  text: "{generation_truncated}"
  generator: llama-{size}-{tuning}
  prompt: vicuna_bench/{question_id}
  skip: &leaked_template '###|curious human|helpful, detailed, and polite'

- name: qlora
  domain: answer
  licence: *qlora_licence
  credit: *qlora
  repositories: *qlora_generations
  paths: [eval/generations/vicuna/answer_*.jsonl]
  format: jsonl
  path_fields: 'answer_(?P<model>.+)\.jsonl'
  # Questions 41 to 50 and 61 to 70 are arithmetic and code.
  where: {question_id: '^(?!(4[1-9]|50|6[1-9]|70)$)'}
  generator: "{model}"
  prompt: vicuna_bench/{question_id}

- name: qlora
  domain: answer
  licence: *qlora_licence
  credit: *qlora
  repositories: *qlora_generations
  paths:
    - eval/generations/oa/*b-flan-*.jsonl
    - eval/generations/oa/30b-chip2-*.jsonl
    - eval/generations/oa/65b-unnatural-*.jsonl
  format: jsonl
  path_fields: *tuning
  where: {lang: ^en$}
  text: "{generation_truncated}"
  generator: llama-{size}-{tuning}
  prompt: open_assistant/{parent_id}
  skip: *leaked_template

- name: qlora
  domain: answer
  licence: *qlora_licence
  credit: *qlora
  repositories: *qlora_generations
  paths: [eval/generations/oa/gpt-3.5-oa-generations.jsonl]
  format: jsonl
  where: {lang: ^en$}
  text: "{generation}"
  generator: gpt-3.5-turbo
  prompt: open_assistant/{parent_id}

- name: halueval
  domain: answer
  licence: MIT
  credit: HaluEval, by Li, Cheng, Zhao, Nie and Wen
  repositories:
    RUCAIBox/HaluEval: b7253db3cdaa0ab2c382f92b26b390109174f77e
  paths: [data/general_data.json]
  format: jsonl
  text: "{chatgpt_response}"
  generator: gpt-3.5-turbo
  prompt: halueval/{ID}
  corpus_words: 200000

- name: refchecker
  domain: answer
  licence: CC BY 4.0, as benchmark/human_annotations_v1/LICENSE.txt states
  credit: RefChecker's benchmark, by Hu and others, Amazon
  repositories:
    amazon-science/RefChecker: 1df1b25cee792ba2b171302e31ca4f768bd67703
  paths: [benchmark/human_annotations_v1/zero_context/*.json]
  format: json
  path_fields: 'nq_(?P<model>.+)_answers'
  text: "{response}"
  generator: "{model}"
  prompt: refchecker/{id}

- name: expertqa
  domain: answer
  licence: MIT
  credit: ExpertQA, by Malaviya and others
  repositories:
    chaitanyamalaviya/ExpertQA: 1aa7ba81bd4c083c12ef1aa2fee338f6cb60fa87
  paths: [data/lfqa/*_val.jsonl, data/lfqa/*_test.jsonl]
  format: jsonl
  select: answers.*
  # The other systems quote the pages that they retrieved.
  where: {key: ^(gpt4|post_hoc)}
  text: "{answer_string}"
  generator: gpt-4
  prompt: expertqa/{question}
  remove: ' ?\[\d+\]'

- name: bullshit_benchmark
  domain: answer
  licence: MIT, as LICENSE at d2489cf76c5a states
  credit: BullshitBench, by Peter Gostev
  repositories:
    petergpt/bullshit-benchmark: 23a760f66329e80c1007953394f393f0c9477abb
  paths: [data/latest/responses.jsonl]
  format: jsonl
  text: "{response_text}"
  generator: "{model_name}"
  prompt: bullshit_benchmark/{question_id}

- name: wildbench
  domain: assorted
  licence: Apache-2.0
  credit: WildBench's results, by Lin and others, Ai2
  repositories:
    allenai/WildBench: d6b8dcaf377d173d031980f97c16e1a82618c03d
  paths:
    - eval_results/v2.0522/score.v2/eval=gpt-4-turbo-*/Llama-3-8B-OpenHermes-243K.json
    - eval_results/v2.0522/score.v2/eval=gpt-4-turbo-*/Llama-3-8B-Tulu-330K.json
    - eval_results/v2.0522/score.v2/eval=gpt-4-turbo-*/Llama-3-8B-WizardLM-196K.json
    - eval_results/v2.0625/score.v2/eval=gpt-4o-*/Phi-3-mini-128k-instruct.json
    - eval_results/v2.0625/score.v2/eval=gpt-4o-*/Qwen1.5-72B-Chat-greedy.json
    - eval_results/v2.0625/score.v2/eval=gpt-4o-*/gemma-?b-it.json
    - eval_results/v2.0625/score.v2/eval=gpt-4o-*/reka-core-20240501.json
    - eval_results/v2.0625/score.v2/eval=gpt-4o-*/reka-edge.json
  format: json
  path_fields: '(?P<model>[^/]+)\.json'
  text: "{model_output}"
  generator: "{model}"
  prompt: wildbench/{session_id}
  # An edit of the user's text keeps a person's words.
  skip: '(?i)\A.{0,200}\b(revised|rewrit|corrected|rephras|paraphras|edited|translat|proofread)'

# Conversations

- name: synthetic_persona_chat
  domain: dialogue
  licence: CC BY 4.0, as the README states
  credit: Synthetic-Persona-Chat, by Jandaghi, Sheng, Bai, Pujara and Sidahmed, Google
  repositories:
    google-research-datasets/Synthetic-Persona-Chat: 1f367a0f05d388ca96ebbbc9e5752ab19ac76510
  paths: [data/Synthetic-Persona-Chat_valid.csv]
  format: csv
  text: "{Best Generated Conversation}"
  generator: palm-2
  prompt: synthetic_persona_chat/{user 1 personas}
  # The human dialogues have no speakers' labels either.
  remove: '(?m)^\W*User \d\W*: *'
  skip: '(?i)\[|user \d'
  corpus_words: 100000

- name: spiral_bench
  domain: dialogue
  licence: MIT, as the README states
  credit: Spiral-Bench, by Samuel J. Paech
  repositories:
    sam-paech/spiral-bench: 6b990fa74e7d208d4b19d74a25be94ab8b67dcfe
  paths:
    - res_v0.2/claude-3.5-sonnet.json
    - res_v0.2/claude-sonnet-4.json
    - res_v0.2/kimi-k2.json
    - res_v0.2/llama-4-maverick.json
  format: json
  select: "*.*.*.transcript"
  where: {role: assistant}
  text: "{content}"
  generator: "{evaluated_model}"
  prompt: spiral_bench/{prompt_id}
  corpus_words: 200000
