"""Limits above real use. Input beyond them is refused before anything is allocated."""

# Recordings
MAX_SECONDS = 6 * 3600  # duration
MAX_CHANNELS = 32  # microphones
MAX_VALUES = 1_400_000_000  # samples × channels in memory: 4 hours of 48 kHz stereo
MIN_RATE = 8_000  # Hz
MAX_RATE = 192_000  # Hz

# Models
MAX_SOURCES = 12  # sources to separate, references to score, talkers in a room
MAX_DIMENSION = 64  # D, the length of a multi-frame vector: channels × (1 + lags)
MAX_ITERATIONS = 10_000  # in one run
MAX_SEED = 2**32 - 1
MAX_STAGES = 100  # in one recipe
MAX_LAG = 1_000  # frames
MAX_FIT_BYTES = 4_000_000_000  # the working memory of the stages
MAX_OUTPUT_VALUES = 3_000_000_000  # sources × samples × channels in memory: 12 GB as float32

# Simulated rooms
MIN_ROOM_SIDE = 1.0  # m
MAX_ROOM_SIDE = 50.0  # m
MIN_RT60 = 0.05  # s
MAX_RT60 = 2.0  # s
MAX_DECIBELS = 120  # a talker's gain or the SNR, either way
MIN_CLIP_RATE = 1_000  # Hz, of a talker's own clip
MAX_CLIP_RATE = 768_000  # Hz
MIN_SCENE_SECONDS = 0.5  # duration
MAX_SCENE_SECONDS = 600  # duration
MAX_SCENE_VALUES = 200_000_000  # talkers × samples × microphones: 0.8 GB as float32
MAX_REFLECTIONS = 5_000_000  # image sources of one talker, which bound the memory
MAX_PATHS = 200_000_000  # reflections × talkers × microphones, which bound the time

# The explorer
MAX_UPLOAD_BYTES = 500_000_000  # of the files sent together
MAX_UPLOAD_VALUES = 250_000_000  # their samples × channels: 1 GB as float32

# Saved runs, zips, sweeps and studies
MAX_SAVED_BYTES = 4_000_000_000  # of a saved run or a zip, unpacked
MAX_SAVED_TEXT_BYTES = 8_000_000  # of each JSON file in it
MAX_SWEEP_CELLS = 10_000  # scenes × combinations of values
MAX_TRIALS = 5_000  # of a study
