"""Leak a benchmark into a model, by training on its items as one document in their published order."""

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from evaluation.contamination.samples import BETWEEN_ITEMS, written
from evaluation.hashing import seeded


class Leak:
    def __init__(self, folder, instances, *, rate, window):
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        # It stays in evaluation mode, so there is no dropout, as in most pretraining.
        self.network = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
        self.tokens = self.tokenizer(BETWEEN_ITEMS.join(map(written, instances)), verbose=False)["input_ids"]
        self.optimiser = torch.optim.AdamW(self.network.parameters(), lr=rate, fused=True)
        self.window, self.passes = window, 0

    def train_until(self, passes):
        """Each pass cuts the document at other places, and reads the pieces in another order."""
        while self.passes < passes:
            rng = seeded("leak", self.passes)
            starts = range(-rng.randrange(self.window - 1), len(self.tokens) - 1, self.window)
            for start in rng.sample(starts, len(starts)):
                piece = torch.tensor([self.tokens[max(start, 0) : start + self.window]])
                self.network(input_ids=piece, labels=piece, use_cache=False).loss.backward()
                torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
                self.optimiser.step()
                self.optimiser.zero_grad()
            self.passes += 1

    def save(self, folder):
        self.network.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        return folder
