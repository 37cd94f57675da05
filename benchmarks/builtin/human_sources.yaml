# Human writing that is openly licensed and older than chat models. human_sources.py reads it.
#
# domain          the kind of writing
# age             why no chat model can have written it
# repositories    GitHub repositories, each with its pinned commit
# paths           globs of the files
# format          the reader
# select          for markup, an XPath to each text; for tables, the columns; for mail, the senders;
#                 for sections, a regular expression for the headings
# require         a regular expression that a file must contain
# remove          a regular expression for boilerplate, cut before the file is parsed
# document        a regular expression over the path and the content; its group names the author
#                 or the source. Without it, each file is a document
# keep            a regular expression that a text must contain
# skip            a regular expression for texts to leave out
# document_words  about the most words of one text (1,200)
# corpus_words    about the most words of the corpus (350,000)

# Learners and students

- name: realec_essays
  domain: learner
  licence: &realec_licence CC BY-SA 4.0, as english/LICENSE.md in spraakbanken/multiged-2023 states
  credit: &realec REALEC, the Russian Error-Annotated Learner English Corpus, HSE University
  age: &realec_age Exams of 2014 to 2019, committed in 2021
  repositories: &realec_exams
    lcl-hse/lab_inspector: ae122a085ea8299d48b6e09181ff8255dcd4bf45
  paths: [Inspector/exam/exam201*/*_2.txt]
  format: lines
  document: &candidate '(exam\d+/\w+)_\d\.txt'
  corpus_words: 600000

- name: realec_reports
  domain: learner
  licence: *realec_licence
  credit: *realec
  age: *realec_age
  repositories: *realec_exams
  paths: [Inspector/exam/exam201*/*_1.txt]
  format: lines
  document: *candidate
  corpus_words: 150000

- name: realec_coursework
  domain: learner
  licence: *realec_licence
  credit: *realec
  age: Committed in 2016
  repositories:
    ElizavetaKuzmenko/realec-search: ca24e0c8ee8f4a740139b9ef4aa05d6ed68623d3
  paths: [anns_for_db/*.txt]
  format: lines

- name: delft_students
  domain: student
  licence: CC BY 4.0
  credit: Delft Students on Software Architecture 2018, by the students of TU Delft
  age: Written in 2018
  repositories:
    delftswa2018/desosa2018: d0d9f1ba9d72cfe59aa9fe793617bd3d5e2dd11f
  paths: ["*/chapter.md"]
  format: markdown
  remove: &references '(?ims)^#+ *[\d. ]*references.*'
  document_words: 6000

- name: nus_students
  domain: student
  licence: MIT
  credit: Learning Resources for Software Engineering Students, by students of the National University of Singapore
  age: Committed by 2021
  repositories:
    se-edu/learningresources: 20e849f7ad3f2d2019fd356535b07a75ac9b35a1
  paths: [contents/*/*.md]
  format: markdown
  remove: '(?s)<frontmatter>.*?</frontmatter>|(?m:^\W*(Authors?|Reviewers?)\b[^\n]*)'
  document_words: 2000

- name: creative_commons_interns
  domain: student
  licence: CC BY 4.0
  credit: The Creative Commons Open Source blog, much of it by Summer of Code and Outreachy interns
  age: &committed Committed before November 2022
  repositories:
    creativecommons/creativecommons.github.io-source: 9343b92eb8182319a09702db969760d6578a6253
  paths: [content/blog/entries/*/contents.lr]
  format: markdown
  require: 'body:'
  remove: '(?s)\A.*?body:'
  document: 'author: *(\S+)'

# Simple English

- name: onestop_elementary
  domain: simple
  licence: CC BY-SA 4.0
  credit: &onestop OneStopEnglish (Vajjala and Lučić, 2018)
  age: Published in 2018
  repositories:
    nishkalavallabhi/OneStopEnglishCorpus: 37f8db3945cd2f3cc0caafe45674147b224349be
  paths: [Texts-SeparatedByReadingLevel/Ele-Txt/*.txt]
  format: lines

- name: african_storybook
  domain: simple
  licence: CC BY; the non-commercial stories are left out
  credit: The African Storybook Project and each story's authors
  age: *committed
  repositories:
    global-asp/asp-source: 6d25209366f2bbdd8d500e4cf78ed6c42c8ea0c0
  paths: ["en/[0-9]*.md"]
  format: markdown
  require: &open_story 'License: \[(CC-BY|Public Domain)\]'
  remove: &story_credits '(?s)\* License:.*'

- name: pratham_books
  domain: simple
  licence: CC BY 4.0 or public domain
  credit: Pratham Books' StoryWeaver and each story's authors
  age: Committed in 2016
  repositories:
    global-asp/pb-source: 9ea530dfb0011dd1cbaf42e6ffe74aa3ef5733ed
  paths: ["en/[0-9]*.md"]
  format: markdown
  require: *open_story
  remove: *story_credits

# Announcements, news and government

- name: rust_blog
  domain: announcement
  licence: MIT or Apache-2.0
  credit: The Rust Project
  age: *committed
  repositories:
    rust-lang/blog.rust-lang.org: a4e13b72fe068882ac118f5abe5e8862544094ae
  paths: [posts/**/*.md]
  format: markdown

- name: 18f_blog
  domain: announcement
  licence: &government_cc0 US government work, CC0
  credit: 18F, US General Services Administration
  age: *committed
  repositories:
    18F/18f.gsa.gov: 65d241e6fd19fdb2fc9d24c5bf5158d97cea1d36
  paths: [_posts/*.md]
  format: markdown

- name: digital_gov
  domain: government
  licence: *government_cc0
  credit: Digital.gov, US General Services Administration
  age: *committed
  repositories:
    GSA/digitalgov.gov: d59725ea806030d02f3f97ac4beee084bd6dbdad
  paths: [content/news/**/*.md]
  format: markdown

- name: senate_press_releases
  domain: announcement
  licence: US government work
  credit: Offices of US senators; collected by Justin Grimmer (2010)
  age: Issued in the 2000s, committed in 2014
  repositories:
    lintool/GrimmerSenatePressReleases: 2c7bab8837f934437a9fdbb8460876fde31f5cae
  paths: [raw/*/*.txt]
  format: lines
  # Many senators' files have lost their punctuation.
  require: '[a-z], [a-z].*[a-z]\. [A-Z]'
  document: 'raw/(\w+)/'

- name: state_of_the_union
  domain: speech
  licence: *government_cc0
  credit: Presidents of the United States; collected by stdlib
  age: Delivered from 1950 to 2021
  repositories:
    stdlib-js/datasets-sotu: 9d001ba559bcbe2ad86e86a09d6b698905e3c28f
  paths: ["data/19[5-9]*.txt", data/20*.txt]
  format: lines
  remove: '(?i) ?[\[(](applause|laughter)\.?[\])]|The Address as reported from the floor.*'
  document: 'data/\d+_(\w+)'
  corpus_words: 200000

- name: wikinews
  domain: news
  licence: CC BY 2.5
  credit: &wikinews Wikinews contributors; collected in AMALGUM (Gessler et al., 2020)
  age: &amalgum_age Collected by 2020
  repositories: &amalgum
    gucorpling/amalgum: a2dbd33e757f75a61d68d22d1a29e840bdffa711
  paths: [out/news/*.xml]
  format: html
  remove: &speakers '\(\([^()]*\)\)'
  skip: &sports '(?s)(\b(goals?|scored|League|Cup|Championships?|tournament|innings|coach|medals?)\b.*?){3}'

- name: wikinews_sports
  domain: sports
  licence: CC BY 2.5
  credit: *wikinews
  age: *amalgum_age
  repositories: *amalgum
  paths: [out/news/*.xml]
  format: html
  remove: *speakers
  keep: *sports

- name: wikinews_2020
  domain: news
  licence: CC BY 2.5
  credit: Wikinews contributors; collected by Wouter van Atteveldt
  age: Published in 2020, committed in 2021
  repositories:
    vanatteveldt/wikinews: 347254178bf343f3801aac1d03c41cc09c35decb
  paths: [data/wikinews_2020.csv]
  format: csv
  select: text url
  remove: *speakers

- name: wikinews_interviews
  domain: dialogue
  licence: CC BY 2.5
  credit: *wikinews
  age: *amalgum_age
  repositories: *amalgum
  paths: [out/interview/*.xml]
  format: html
  remove: *speakers
  document: 'sourceURL="(.*?)"'
  corpus_words: 200000

# Science, reference and advice

- name: acl_abstracts
  domain: abstract
  licence: CC BY 4.0
  credit: The authors, through the ACL Anthology
  age: *committed
  repositories:
    acl-org/acl-anthology: cad6df624a307bd1bc4633883aea1dcd1cb78325
  paths: ["data/xml/202[012].*.xml"]
  format: html
  # Other publishers' volumes have other terms.
  select: //volume[.//publisher = "Association for Computational Linguistics"]//abstract[not(.//tex-math)]
  corpus_words: 250000

- name: elife_abstracts
  domain: abstract
  licence: CC BY 4.0
  credit: &elife The authors, through eLife
  age: &elife_age Published by 1 November 2022
  repositories: &elife_articles
    elifesciences/elife-article-xml: 31bbaf6cafad369df425500707246261617fcd9c
  paths: &first_versions [articles/*-v1.xml]
  format: html
  require: &elife_cc_by 'creativecommons\.org/licenses/by/'
  remove: &after_abstracts '(?s)</front>.*'
  select: //abstract[not(@abstract-type)]
  document: &article '(elife-\d+)'
  corpus_words: 200000

- name: elife_digests
  domain: essay
  licence: CC BY 4.0
  credit: *elife
  age: *elife_age
  repositories: *elife_articles
  paths: *first_versions
  format: html
  require: *elife_cc_by
  remove: *after_abstracts
  select: //abstract[@abstract-type="executive-summary"]
  document: *article
  corpus_words: 200000

- name: mdpi_articles
  domain: academic
  licence: CC BY 4.0
  credit: The authors, through MDPI; collected in AMALGUM (Gessler et al., 2020)
  age: *amalgum_age
  repositories: *amalgum
  paths: [out/academic/*.xml]
  format: html
  corpus_words: 250000

- name: openstax_sociology
  domain: essay
  licence: CC BY 3.0
  credit: OpenStax College, Introduction to Sociology
  age: Committed in 2018
  repositories:
    philschatz/sociology-book: 8f29e07cc2aac36da685b3e805dc3da0e15beb41
  paths: [contents/*.md]
  format: markdown
  remove: '(?s)<cnx-pi.*?</cnx-pi>|(?m:^#+ (Section Quiz|Short Answer|Further Research|References)).*'

- name: wikivoyage
  domain: howto
  licence: CC BY-SA 3.0
  credit: Wikivoyage contributors; collected in AMALGUM (Gessler et al., 2020)
  age: *amalgum_age
  repositories: *amalgum
  paths: [out/voyage/*.xml]
  format: html
  corpus_words: 250000

- name: wikipedia_biographies
  domain: encyclopedia
  licence: CC BY-SA 3.0
  credit: Wikipedia contributors; collected in AMALGUM (Gessler et al., 2020)
  age: *amalgum_age
  repositories: *amalgum
  paths: [out/bio/*.xml]
  format: html
  corpus_words: 150000

- name: open_source_guides
  domain: howto
  licence: CC BY 4.0
  credit: Open Source Guides, by GitHub and contributors
  age: *committed
  repositories:
    github/opensource.guide: 1fa0abd0a557a359dd3fede0427240f6d5504dc2
  paths: [_articles/*.md]
  format: markdown
  remove: '(?s)<aside.*?</aside>'
  document_words: 6000

# Forums, e-mail, reviews and personal writing

- name: stack_exchange
  domain: forum
  licence: CC BY-SA 3.0
  credit: Users of the Beer, Coffee and Artificial Intelligence sites of Stack Exchange
  age: Data dumps committed from 2015 to 2017
  repositories:
    kevswanberg/beer_tentrr: 9573647bff33c61bdce2f07a9000a4098fd3074d
    Yoav-Shafir/Elasticsearch-Coffee-Search-Engine-JS: 97e93c92aaa379fed6d0ee9be94b2024371d6aba
    sasiddiqui/confucius: 893604f757d3433cebb44aed241238f01487b190
  paths: [Posts.xml, data/stackexchange/ai.stackexchange.com/Posts.xml]
  format: stack_exchange

- name: state_department_email
  domain: email
  licence: US government work
  credit: Staff of the US Department of State, as released under the Freedom of Information Act
  age: Sent from 2009 to 2013, committed in 2016
  repositories:
    datahoarder/secretary-clinton-email-dump: 3a745b81c168126bfeca20ce2b22bfd7de101296
  paths: [data/docs/text/*/*.txt]
  format: printed_email
  select: '@state\.gov'
  corpus_words: 100000

- name: casino_chats
  domain: dialogue
  licence: CC BY 4.0
  credit: CaSiNo (Chawla et al., 2021)
  age: Published in 2021
  repositories:
    kushalchawla/CaSiNo: 2f6ed4a6a55110152a7699fbaa8150d6036314be
  paths: [data/split/*.json]
  format: chats
  corpus_words: 100000

- name: elife_peer_reviews
  domain: review
  licence: CC BY 4.0
  credit: The reviewers, through eLife
  age: *elife_age
  repositories: *elife_articles
  paths: [articles/*-v2.xml]
  format: html
  require: *elife_cc_by
  remove: '(?s)<front-stub>.*?</front-stub>|<boxed-text.*?</boxed-text>|<p>(Thank you for|The reviewers have).*?</p>'
  select: //sub-article[@article-type="decision-letter"]
  document: *article
  corpus_words: 100000

- name: ropensci_blog
  domain: blog
  licence: CC BY 4.0
  credit: rOpenSci and each post's authors
  age: *committed
  repositories:
    ropensci/roweb3: c026a7fcdce22c25672a6e4d8019cd8dc3fb281b
  paths: [content/blog/**/*.md]
  format: markdown
  corpus_words: 250000

- name: empathic_reactions
  domain: essay
  licence: CC BY 4.0
  credit: Buechel et al. (2018)
  age: Published in 2018
  repositories:
    wwbp/empathic_reactions: 3ddbf6b35c789f99c930a349f3fc26b4b2d9ae2e
  paths: [data/responses/data/messages.csv]
  format: csv
  select: essay response_id

- name: book_reviews
  domain: review
  licence: MIT
  credit: Alex Chan
  age: *committed
  repositories:
    alexwlchan/books.alexwlchan.net: 7b34f1d790fd9d99cda77a8b490a90138ba49a49
  paths: [reviews/*/*.md]
  format: markdown

- name: personal_blog
  domain: blog
  licence: CC BY-SA 4.0
  credit: Gabriel Majeri
  age: *committed
  repositories:
    GabrielMajeri/blog: 25ff86ebc2f7f8d7781efdcfb1c1f4312180dafd
  paths: [_posts/*.md]
  format: markdown
  document_words: 3000

- name: homesteader_letters
  domain: letter
  licence: Public domain
  credit: Elinore Pruitt Stewart, Letters of a Woman Homesteader, through Project Gutenberg
  age: Published in 1914
  repositories:
    GITenberg/Letters-of-a-Woman-Homesteader_16623: 6e558e8de90c8aaffbf9de5d7f622bb171d82250
  paths: [16623-h/16623-h.htm]
  format: html
  document_words: 40000

# Fiction and poetry

- name: scp_tales
  domain: fiction
  licence: CC BY-SA 3.0
  credit: The authors of the SCP Wiki
  age: Posted from 2008 to 2011; tales edited since November 2022 are left out
  repositories:
    scp-data/scp-api: aed5fca0c9b37f07e321fadcdf0e19bbf12d0354
  paths: ["docs/data/scp/tales/content_200[89].json", "docs/data/scp/tales/content_201[01].json"]
  format: scp
  document_words: 2000

- name: hoborg
  domain: fiction
  licence: CC BY 3.0
  credit: J. J. Merelo, Manuel the Magnificent Mechanical Man
  age: Committed by 2020
  repositories:
    JJ/hoborg: dd56f025090a04aafbf60fb6e604eafd142c7ef7
  paths: [text/text.md]
  format: markdown
  remove: '(?s)\A.*?(?=Meet the mechanical man)|Acknowledgements\n--.*'
  document_words: 30000

- name: magazine_stories
  domain: fiction
  licence: Public domain in the US
  credit: Science fiction from Project Gutenberg; collected in SQuALITY (Wang et al., 2022)
  age: Published in the mid-twentieth century
  repositories:
    nyu-mll/SQuALITY: af4a6564500c000080508a8cb98d77bbe05103a0
  paths: [data/v1-2/html/*.jsonl]
  format: jsonl
  select: document
  skip: Transcriber|Gutenberg
  document_words: 2000

- name: gutenberg_fiction
  domain: fiction
  licence: Public domain in the US
  credit: Project Gutenberg; collected in AMALGUM (Gessler et al., 2020)
  age: *amalgum_age
  repositories: *amalgum
  paths: [out/fiction/*.xml]
  format: html
  corpus_words: 150000

- name: poems
  domain: poetry
  licence: Public domain in the US; the editions are CC0
  credit: Robert Frost, Edward Thomas and Walt Whitman, through Standard Ebooks
  age: Published by 1923
  repositories:
    standardebooks/robert-frost_new-hampshire: 60eb1b559bf1fcdb1cff3c957fcde8aeaeb304f5
    standardebooks/edward-thomas_poetry: 7e789c71b6a3284758cdf0e6df7f5bf17c1c86f2
    standardebooks/walt-whitman_leaves-of-grass: 90dcc864bfee88a8533d6994e3d2f01c8e986101
  paths: [src/epub/text/*.xhtml]
  format: verse
  select: //*[self::article or self::section][p/span]
  document_words: 400

# Edited essays, opinion, reviews, advice and formal letters

- name: scholars_lab
  domain: essay
  licence: CC BY 4.0
  credit: The Scholars' Lab of the University of Virginia Library and each post's authors
  age: *committed
  repositories:
    scholarslab/scholarslab.org: 34192856d4e7bccaf8490836d135e2a40dc9ba72
  paths: [collections/_posts/*.md]
  format: markdown
  # Notices of podcasts and workshops repeat from post to post.
  skip: listen to \(or subscribe to\)|(?i:workshop).{0,300}GIS|GIS.{0,300}(?i:workshop)
  document: '(?m)^author: *([\w-]+)'

- name: open_organization
  domain: opinion
  licence: CC BY-SA 4.0
  credit: Red Hat and each chapter's authors, The Open Organization book series
  age: *committed
  repositories:
    open-organization/open-org-leaders-manual: e23282b7cf63d46165f5ab867b5054fc70df9558
    open-organization/open-org-distributed-work-guide: 26805c9d2e0f5d2650d2585fcd04fe2fde5539c0
  paths: ["0[1-9]-*.md", "1[0-9]-*.md", "2[0-6]-*.md", "[a-z]*-*.md"]
  format: markdown
  remove: &footnotes '(?m)^(\[\^|\*\[)[^\]]*\]:.*|\[\^[^\]]*\]'
  document_words: 4000

- name: open_advice
  domain: essay
  licence: CC BY-SA
  credit: Open Advice, edited by Lydia Pintscher, and each essay's author
  age: Committed by 2016
  repositories:
    Open-Advice/Open-Advice: c3e03b669f7ea7b20ef98378210cdbc8a7ea7edc
  paths: ["*/[A-Z]*[a-z][A-Z]*.tex"]
  # The paragraphs that keep a LaTeX command are dropped as debris.
  format: markdown
  remove: '(?s)\\authorbio.*?\}\s*\n\n|\\noindent(\{\})?|\\(sub)*section[^\n]*|(?m:^%[^\n]*)|``|'''''
  document_words: 4000

- name: balter_columns
  domain: opinion
  licence: CC BY 3.0
  credit: Ben Balter
  age: *committed
  repositories:
    benbalter/benbalter.github.com: 690c559c5c0150442e515f8da5dc37f926a1115a
  paths: [_posts/*.md]
  format: markdown
  remove: *footnotes
  corpus_words: 120000

- name: krycho_essays
  domain: essay
  licence: CC BY 4.0
  credit: Chris Krycho
  age: *committed
  repositories:
    chriskrycho/v5.chriskrycho.com: 6b487e92add63d13c58dcf441ce447d155d77056
  paths: [site/essays/**/*.md, site/journal/**/*.md, site/library/**/*.md]
  format: markdown
  remove: *footnotes
  corpus_words: 120000

- name: gwern_reviews
  domain: review
  licence: CC0
  credit: Gwern Branwen
  age: Committed by 2014
  repositories:
    gjord/gwern.net: ea0bfea955d8e4c0c805728df7a2a48fb967ce3d
  paths: [Book reviews.page]
  format: sections
  select: '(?m)^  \*\[([^\]]*)[^★\n]*★*[ \d/]*'

- name: literary_nonfiction
  domain: essay
  licence: Public domain in the US; the editions are CC0
  credit: W. E. B. Du Bois, Helen Keller, John Muir and Bertrand Russell, through Standard Ebooks
  age: Published from 1903 to 1912
  repositories:
    standardebooks/w-e-b-du-bois_the-souls-of-black-folk: 2dc3439d8e1a489256f494db31e0d5daf9061ec1
    standardebooks/helen-keller_the-story-of-my-life: 67eab88dc9fa09d6e42b36c9595de91bf23fee7b
    standardebooks/john-muir_my-first-summer-in-the-sierra: 8780677e884871438641a8b17515d80d4ab44700
    standardebooks/bertrand-russell_the-problems-of-philosophy: df78c1fef231278046797fff5fd2f3468c42d977
  # The third part of Keller's book is by others.
  paths:
    - src/epub/text/chapter-?.xhtml
    - src/epub/text/chapter-1*.xhtml
    - src/epub/text/of-*.xhtml
  format: html
  remove: '<a [^>]*noteref[^>]*>\d+</a>'
  document_words: 3000

- name: startup_advice
  domain: howto
  licence: CC BY-SA 3.0
  credit: Users of the Answers on Startups site of Stack Exchange
  age: Posted from 2009 to 2013, when the site closed
  repositories:
    collapsed-stacks/onstartups: 240fea96a6a543e3e9cf557dcfe08bb74f829622
  paths: [questions/*/*.md]
  format: sections
  select: '(?m)^## (.*)'
  remove: '(?m)^(- (posted by|tagged|score):|All content is licensed under).*'
  # The long answers are the carefully written ones.
  keep: '\A(\S+\s+){150}'
  corpus_words: 250000

- name: elife_commentary
  domain: opinion
  licence: CC BY 4.0
  credit: *elife
  age: *elife_age
  repositories: *elife_articles
  paths: *first_versions
  format: html
  require: '(?s)\A.{0,600}?article-type="(article-commentary|discussion|editorial)".*creativecommons\.org/licenses/by/'
  remove: '(?s)\A.*?</front>|<back>.*|<(fig|boxed-text|table-wrap|disp-quote)\b.*?</\1>| \(<xref ref-type="(bibr|fig)"[^()]*\)'
  document: *article
  corpus_words: 200000

- name: elife_author_replies
  domain: letter
  licence: CC BY 4.0
  credit: *elife
  age: *elife_age
  repositories: *elife_articles
  paths: [articles/*-v2.xml]
  format: html
  # Only a `disp-quote` tells the reviewers' words, which elife_peer_reviews has, from the reply.
  require: '(?s)creativecommons\.org/licenses/by/.*content-type="editor-comment"'
  remove: '(?s)\A.*(?=<sub-article article-type="reply")|<(front-stub|fig|table-wrap|disp-quote)\b.*?</\1>'
  select: //sub-article[@article-type="reply"]
  document: *article
  document_words: 600
  corpus_words: 100000
