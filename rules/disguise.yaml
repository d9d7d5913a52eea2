# Text written so that a reader and a filter see different things.

HEADER_STYLED_LETTERS:
  points: 2.2
  description: The sender's name or subject is in mathematical or other styled letters
  feature: [header:name_styled_letters, header:subject_styled_letters]
  hit: [{subject: 𝐘𝐨𝐮𝐫 𝐩𝐫𝐢𝐳𝐞}]
  miss: [{subject: Signals in ℝ and ℂ}, {subject: ＮＨＫのお知らせ}]

HEADER_INVISIBLE_LETTERS:
  points: 3.0
  description: Words in the sender's name or subject are split by invisible characters or marks
  feature:
    - header:name_invisible_characters
    - header:subject_invisible_characters
    - header:name_stacked_marks
    - header:subject_stacked_marks
  hit: [{subject: "Your pa\u200brcel"}]
  miss: [{subject: "Family \U0001F468\u200d\U0001F467 day"}]

HEADER_LOOKALIKE_LETTERS:
  points: 3.0
  description: A word in the sender's name or subject mixes Latin and look-alike letters
  feature: [header:name_look_alike_letters, header:subject_look_alike_letters]
  hit: [{subject: "Your \u0430cc\u043eunt"}]
  miss: [{subject: Новый iPhone уже здесь}]

BODY_STYLED_LETTERS:
  points: 0.7
  description: Words in the text are in mathematical or other styled letters
  feature: body:styled_letters
  hit: [{body: 𝗖𝗹𝗮𝗶𝗺 it now}]
  miss: [{body: Let 𝑥 be small}]

BODY_INVISIBLE_LETTERS:
  points: 2.2
  description: Words in the text are split by invisible characters or marks
  feature: [body:invisible_characters, body:stacked_marks]
  hit:
    - body: "P\u200bl\u200be\u200ba\u200bs\u200be c\u200bo\u200bn\u200bf\u200bi\u200br\u200bm y\u200bo\u200bu\u200br c\u200ba\u200br\u200bd"
  miss: [{body: "Our news \u200c \u200c \u200c \u200c \u200c for you"}, {body: "Until Ju\u200cly 3\u200c0"}]

BODY_LOOKALIKE_LETTERS:
  points: 2.2
  description: Words in the text mix Latin and look-alike letters
  feature: body:look_alike_letters
  hit: [{body: "Pl\u0435ase c\u043enfirm y\u043eur \u0430ccount"}]
  miss: [{body: A 10 kΩ resistor and a 5 μs delay}]

WORD_CAPITAL_I_FOR_L:
  points: 1.8
  description: A word has I for l or l for I
  body:
    - '\b(ciub|ciaim|ciick|speciai|deiivery|emaii|biiiing|waiiet|cioud|piease|aiert|renewai|faiied|heaith|biocked|deieted|paypai|waimart|netfiix|googie|outiook)\b'
    - '\b(lmportant|lnvoice|your pian|lmmediate(ly)?|verlfy|notlce|securlty|mlcrosoft|netfllx|bltcoin)\b'
  hit: [CIaim it now, lmportant news]
  miss: [McIntyre and OpenAI, Important news]

WORD_DISGUISED:
  points: 2.2
  description: A word that filters look for is spelt with digits or symbols
  body:
    - '\b(v[1!|l][a@4]gr[a@4]|vi[@4]gr[a@4]|viagr[@4]|c[1!|]al[i1!]s|cial[1!]s|p[3]n[i1]s|pen[1!]s|ph[@4]rmacy|m0rtgage|cas[1!]n[o0]|casin0|p0rn)'
    - '\b(acc0unt|passw0rd|p@ssword|ver[1!]fy|inv0ice|b[1!]tc[o0]in|bitc0in|n0rt[o0]n|nort0n|amaz0n|micr0s[o0]ft|micros0ft|0ffice|paypa1|p@yp[a@]l|c0stc[o0]|costc0|netfl1x|mcaf33|w[1!]nner)\b'
  hit: [Cheap v1agra, Your N0RTON plan]
  miss: [Your account, Niagara Falls]

WORD_SPACED_OUT:
  points: 1.5
  description: A word that filters look for is spelt with gaps
  body:
    - 'v i a g r a|v\.i\.a\.g\.r\.a|v-i-a-g-r-a|v_i_a_g_r_a|c i a l i s|c\.i\.a\.l\.i\.s|c-i-a-l-i-s|c_i_a_l_i_s|p a y p a l|p\.a\.y\.p\.a\.l|p-a-y-p-a-l|p_a_y_p_a_l|n e t f l i x|n\.e\.t\.f\.l\.i\.x|n-e-t-f-l-i-x|n_e_t_f_l_i_x|a m a z o n|a\.m\.a\.z\.o\.n|a-m-a-z-o-n|a_m_a_z_o_n|n o r t o n|n\.o\.r\.t\.o\.n|n-o-r-t-o-n|n_o_r_t_o_n|m c a f e e|m\.c\.a\.f\.e\.e|m-c-a-f-e-e|m_c_a_f_e_e|b i t c o i n|b\.i\.t\.c\.o\.i\.n|b-i-t-c-o-i-n|b_i_t_c_o_i_n|p a s s w o r d|p\.a\.s\.s\.w\.o\.r\.d|p-a-s-s-w-o-r-d|p_a_s_s_w_o_r_d|a c c o u n t|a\.c\.c\.o\.u\.n\.t|a-c-c-o-u-n-t|a_c_c_o_u_n_t'
    - '\b(g m a i l|e x p i r e d|s u s p e n d e d|pa y ?p ?al|pay ?p al|pay pa l|mc af ee|nor ton)\b'
    - '\bv [i1l] (1 )?a g r a|\bc [i1] (1 )?a [l1] [i1] s\b'
  hit: [Buy V.I.A.G.R.A here, Your a c c o u n t]
  miss: S P R I N G   S A L E

WORD_MISSPELT_OFFICIALESE:
  points: 0.8
  description: Official-sounding words are misspelt
  body:
    - '\b(impotant|importent|verfiy|verifiy|verfication|verificaton|acount|accont|accout|suspention|suspened|passwrod|pasword|securty|secuirty|confrim|unsubsribe|congratulation to|congradulations|benificiary|beneficary|billling|permanetly|immediatly|dear costumer)\b'
  hit: Verfiy your acount
  miss: Verify your account

HIDDEN_FILLER:
  points: 2.3
  description: Hides paragraphs of text that the reader never sees
  when: formatting:hidden_filler
  hit:
    - html: >-
        <p>Claim now</p><div style="display:none">Yesterday morning several neighbours walked along
        quiet river paths while talking about gardens, weather, recipes, holidays, painting, music,
        history, travel plans, school projects, kitchen repairs, winter coats, summer evenings, broken
        fences, friendly horses, distant mountains, narrow bridges, wooden boats, silver clouds,
        yellow flowers, heavy parcels, little birds and all the other small things that people like
        to talk about when they have time on their hands and no one is in a hurry to get home</div>
  miss: [{html: '<div style="display:none">Our spring sale starts today</div><p>Spring sale</p>'}]

FILLER_IN_MARKUP:
  points: 1.8
  description: Prose is stuffed where no mail program shows it
  # A style sheet may open with a long comment, but then its rules follow.
  raw:
    - '<(title|textarea|noscript|object)[^>]*>[^<{}]{600}'
    - '<style[^>]*>\s*[^/<{}\s][^<{}]{600}'
    - '<style[^>]*>[^<{}]{600}[^<{}]*</style'
  hit:
    - html: >-
        <style>a long tale of nothing much that goes on and on without a point or an end in sight
        a long tale of nothing much that goes on and on without a point or an end in sight
        a long tale of nothing much that goes on and on without a point or an end in sight
        a long tale of nothing much that goes on and on without a point or an end in sight
        a long tale of nothing much that goes on and on without a point or an end in sight
        a long tale of nothing much that goes on and on without a point or an end in sight
        a long tale of nothing much that goes on and on without a point or an end in sight
        a long tale of nothing much that goes on and on without a point or an end in sight</style>
  miss: '<style>p { color: red }</style>'

WORD_SPLIT_BY_MARKUP:
  points: 1.5
  description: Words are cut up by HTML comments or empty tags
  raw: '[a-z](<!--[^>]*-->|<(span|font|i|b)[^>]*></(span|font|i|b)>)[a-z]{1,4}(<!--[^>]*-->|<(span|font|i|b)[^>]*></(span|font|i|b)>)[a-z]'
  hit: 'mor<!-- a -->tg<!-- b -->age'
  miss: 'A word <!-- note --> and more'

FALSE_TRUST_BANNER:
  points: 2.0
  description: Brings its own banner saying that the sender is trusted
  body:
    - '\b(message|e-?mail) (was sent|is|comes) from a (trusted|verified|safe) (sender|source)'
    - '\bsender (has been|is) verified (from|by)\b|\bthis is not (a )?(spam|scam)\b|\(not (a )?(spam|scam)\)'
  hit: This email is from a trusted source.
  miss: Add us to your trusted senders.
