"""The publications that methods paragraphs cite."""

FURUNAGA = (
    'S. Furunaga, H. Sawada, R. Ikeshita, T. Nakatani and S. Makino, "Accurate delayed source '
    'model for multi-frame full-rank spatial covariance analysis", IWAENC, 2024.'
)
DUONG = (
    'N. Q. K. Duong, E. Vincent and R. Gribonval, "Underdetermined reverberant audio source '
    'separation using a full-rank spatial covariance model", IEEE Trans. Audio, Speech, and '
    "Language Processing 18(7), 2010."
)
MFFCA = (
    'H. Sawada, R. Ikeshita, K. Kinoshita and T. Nakatani, "Multi-frame full-rank spatial '
    'covariance analysis for underdetermined BSS in reverberant environments", ICASSP, 2022.'
)
EMURA = (
    'S. Emura, "Permutation-alignment method using manifold optimization for frequency-domain '
    'blind source separation", poster.'
)
SU_FDICA = (
    'S. Emura et al., "A frequency-domain BSS method based on L1 norm, unitary constraint, and '
    'Cayley transform", ICASSP, 2020.'
)
SAWADA = (
    'H. Sawada, S. Araki and S. Makino, "Measuring dependence of bin-wise separated signals for '
    'permutation alignment in frequency-domain BSS", ISCAS, 2007.'
)
PYROOMACOUSTICS = (
    'R. Scheibler, E. Bezzam and I. Dokmanić, "Pyroomacoustics: A Python package for audio room '
    'simulation and array processing algorithms", ICASSP, 2018.'
)
BSS_EVAL = (
    'E. Vincent, R. Gribonval and C. Févotte, "Performance measurement in blind audio source '
    'separation", IEEE Trans. Audio, Speech, and Language Processing 14(4), 2006.'
)
SI_SDR = (
    'J. Le Roux, S. Wisdom, H. Erdogan and J. R. Hershey, "SDR – half-baked or well done?", '
    "ICASSP, 2019."
)
STOI = (
    'C. H. Taal, R. C. Hendriks, R. Heusdens and J. Jensen, "An algorithm for intelligibility '
    'prediction of time-frequency weighted noisy speech", IEEE Trans. Audio, Speech, and Language '
    "Processing, 2011."
)
OPTUNA = (
    'T. Akiba, S. Sano, T. Yanase, T. Ohta and M. Koyama, "Optuna: A next-generation '
    'hyperparameter optimization framework", KDD, 2019.'
)
