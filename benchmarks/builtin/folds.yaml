# Each fold's machine corpora, then its human ones. Related corpora stay together.
recent: [slop_score, arena_hard, speechmap, spiral_bench, bullshit_benchmark, deep_research_bench,
  humanizerbench, model_written,
  counsel_chat, scp_tales, nus_students, rust_blog, ropensci_blog, openstax_sociology,
  balter_columns]
humanisers: [hart_dev, gecscore, quintd, reference_letters,
  medquad, mdpi_articles, senate_press_releases, pratham_books, wikinews_sports, krycho_essays]
learners: [faid, shijaku, ai_scientist_summaries,
  realec_essays, realec_reports, acl_abstracts, delft_students]
rewrites: [l2r, qlora, self_instruct, refchecker, synthetic_persona_chat,
  stack_exchange, startup_advice, wikivoyage, empathic_reactions, state_department_email,
  elife_peer_reviews, elife_author_replies]
reviews: [biscope, ghostbuster_essays_gpt, ghostbuster_essays_claude,
  book_reviews, gwern_reviews, elife_digests, elife_commentary, digital_gov, gutenberg_fiction,
  creative_commons_interns]
