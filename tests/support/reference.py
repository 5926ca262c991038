"""Unbatched forward passes of a freshly loaded network, with none of Sextant's code in the way."""

import torch
import transformers


class Reference:
    def __init__(self, source, network=None, **options):
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(source)
        self.network = network or transformers.AutoModelForCausalLM.from_pretrained(
            source, dtype=torch.float32, **options
        )

    @torch.inference_mode()
    def token_logprobs(self, context, continuation):
        start = len(self.tokenizer(context)["input_ids"])
        tokens = self.tokenizer(context + continuation)["input_ids"]
        logprobs = self._logits(tokens, len(tokens) - start + 1)[:-1].log_softmax(-1)
        return [row[token].item() for row, token in zip(logprobs, tokens[start:], strict=True)]

    @torch.inference_mode()
    def greedy_text(self, prompt, max_tokens):
        tokens = self.tokenizer(prompt)["input_ids"]
        start = len(tokens)
        for _ in range(max_tokens):
            token = self._logits(tokens, 1)[0].argmax().item()
            if token == self.tokenizer.eos_token_id:
                break
            tokens.append(token)
        return self.tokenizer.decode(tokens[start:], clean_up_tokenization_spaces=False)

    def _logits(self, tokens, count):
        """Of the last `count` positions."""
        return self.network(torch.tensor([tokens]), use_cache=False, logits_to_keep=count).logits[0, -count:]

    def largest_difference(self, pairs, results):
        return max(
            abs(scored - expected)
            for pair, result in zip(pairs, results, strict=True)
            for scored, expected in zip(result.token_logprobs, self.token_logprobs(*pair), strict=True)
        )
