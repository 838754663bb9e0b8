"""Turns lines of text into shuffled, padded batches of word ids."""

import argparse

import headrace as hr
from headrace import ops

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("text")
parser.add_argument("vocabulary", help='one word on each line, "<unk>" and "</s>" among them')
parser.add_argument("store", nargs="?", help="keep the ids in this file, for the next run to reuse")
args = parser.parse_args()

vocab = hr.Vocabulary.from_file(args.vocabulary, default="<unk>")
lines = hr.read_text(args.text)
ids = lines.map(lambda line: vocab.lookup(ops.split(line))).materialize(args.store)

print("last line:", ids[-1].tolist())

for batch in ids.shuffle().padded_batch(256, vocab["</s>"]):
    print("batch of shape", batch.shape)
