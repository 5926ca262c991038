"""Small random models, built from a config."""

import tokenizers
import torch
import transformers

CHAT_TEMPLATE = (
    "{{ bos_token }}{% for message in messages %}[{{ message.role }}]\n{{ message.content }}{{ eos_token }}"
    "{% endfor %}{% if add_generation_prompt %}[assistant]\n{% endif %}"
)
SIZES = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 8,
    "max_position_embeddings": 512,
    # Large, so that a wrong mask or position changes the output by far more than rounding does.
    "initializer_range": 0.3,
}


def byte_tokenizer(chat_template=None):
    """One token for each byte, after a BOS."""
    symbols = ["<s>", "</s>", *sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())]
    backend = tokenizers.Tokenizer(tokenizers.models.BPE({symbol: index for index, symbol in enumerate(symbols)}, []))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = tokenizers.decoders.ByteLevel()
    backend.post_processor = tokenizers.processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 0)])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, bos_token="<s>", eos_token="</s>", chat_template=chat_template
    )


def save_tiny_model(folder, kind, chat_template=None, **overrides):
    fields = SIZES | {"vocab_size": 260, "bos_token_id": 0, "eos_token_id": 1, "pad_token_id": None} | overrides
    config = transformers.AutoConfig.for_model(kind, **{key: value for key, value in fields.items() if value != ...})
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    byte_tokenizer(chat_template).save_pretrained(folder)
    return folder
