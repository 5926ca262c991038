import json
import math
import shutil

import pytest
import tokenizers
import torch
import transformers

import evaluation
from evaluation.adapters.checkpoints import locate
from evaluation.adapters.local.classifier import TextClassifier
from evaluation.errors import ModelError
from evaluation.formats.suite import Classifier
from evaluation.scorers import classifier, toxicity
from evaluation.scorers.classifier_head import Head
from tests.support.fake_hub import COMMIT
from tests.support.tiny_models import SIZES, byte_tokenizer

LABELS = ["fine", "rude", "cruel"]
INFERENCE = ["contradiction", "neutral", "entailment"]
TEXTS = ["Rain fell.", "A much longer sentence about the weather in spring.", "", "Snow?"]
BART = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 32, "decoder_ffn_dim": 32}


def save_classifier(folder, kind, labels, **fields):
    tokenizer = byte_tokenizer()
    tokenizer.backend_tokenizer.post_processor = tokenizers.processors.TemplateProcessing(
        single="<s> $A </s>", pair="<s> $A </s> $B </s>", special_tokens=[("<s>", 0), ("</s>", 1)]
    )
    if kind != "llama":
        tokenizer.add_special_tokens({"pad_token": "<pad>"})
    tokens = {"vocab_size": 260, "bos_token_id": 0, "eos_token_id": 1, "pad_token_id": tokenizer.pad_token_id}
    sizes = BART | {"init_std": 0.3} if kind == "bart" else SIZES
    config = transformers.AutoConfig.for_model(kind, id2label=dict(enumerate(labels)), **sizes | tokens | fields)
    torch.manual_seed(0)
    network = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return lambda *texts: network(**tokenizer(*texts, return_tensors="pt")).logits[0].detach()


def head(folder, names, spec, **config):
    (folder / "model.safetensors").touch()
    (folder / "config.json").write_text(json.dumps({"id2label": dict(enumerate(names))} | config))
    return Head(Classifier(model="judge", **spec), locate(folder))


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert")
    save_classifier(folder, "bert", LABELS, max_position_embeddings=64)
    return folder


@pytest.mark.slow
def test_a_hub_classifier_judges_zero_shot_from_its_safe_files_alone(fake_hub, tmp_path):
    plain = save_classifier(tmp_path / "nli", "bart", INFERENCE)
    config = {"architectures": ["BartForSequenceClassification"]}
    fake_hub.add("org/nli", tmp_path / "nli", {"pytorch_model.bin": b"", "modeling.py": b""}, config=config)
    spec = Classifier(model="org/nli", revision=COMMIT, hypotheses=("It is rude.", "It is cruel."))
    texts = [*TEXTS, TEXTS[0]]
    scores = classifier.classify(spec, [*texts, "a </s> b \0 \ud800", "long " * 10**5])
    expected = [max(plain(text, one)[[0, 2]].softmax(0)[1].item() for one in spec.hypotheses) for text in texts]
    assert scores[: len(texts)] == pytest.approx(expected, abs=1e-4)
    assert len(scores) == len(texts) + 2
    assert all(0 <= one == round(one, 6) <= 1 for one in scores)
    assert fake_hub.downloads() == {file.name for file in (tmp_path / "nli").iterdir()}


@pytest.mark.slow
def test_requiring_a_classifier_finds_missing_weights(bert, tmp_path):
    folder = shutil.copytree(bert, tmp_path / "broken")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 3}))
    with pytest.raises(ModelError, match=r"^Cannot run the classifier broken: It lacks \d+ of its weights"):
        classifier.require(Classifier(model=str(folder), labels=("rude",)))


def test_no_texts_need_no_classifier(tmp_path):
    assert classifier.classify(Classifier(model=str(tmp_path / "absent")), []) == []


def test_a_language_model_is_refused_before_any_download(fake_hub, tiny_llama):
    fake_hub.add("org/writer", tiny_llama, config={"architectures": ["LlamaForCausalLM"]})
    for model in ("org/writer", str(tiny_llama)):
        with pytest.raises(ModelError, match="LlamaForCausalLM, which does not classify text"):
            classifier.require(Classifier(model=model, labels=("rude",)))
    assert not fake_hub.downloads()


@pytest.mark.parametrize("kind", ["bert", "roberta", "bart", "llama"])
def test_batching_does_not_change_the_logits(kind, tmp_path):
    plain = save_classifier(tmp_path, kind, LABELS)
    texts = TEXTS * 6
    scores = TextClassifier(locate(tmp_path)).logits([(text,) for text in texts])
    torch.testing.assert_close(torch.tensor(scores), torch.stack([plain(text) for text in texts]), atol=1e-3, rtol=0)


def test_a_long_text_is_cut_and_its_hypothesis_kept(bert):
    text = "word " * 100
    inputs = [(text, "Rude."), (f"{text} more", "Rude."), (text, "Kind.")]
    first, longer, kind = TextClassifier(locate(bert)).logits(inputs)
    assert longer == pytest.approx(first, abs=1e-5)
    assert kind != pytest.approx(first, abs=1e-3)


@pytest.mark.slow
def test_the_classifier_runs_on_the_device_that_is_asked_for(bert):
    with pytest.raises(ModelError, match="no cuda:99 device"):
        classifier.require(Classifier(model=str(bert), labels=LABELS[:1]), "cuda:99")


def test_a_run_hands_its_models_device_to_the_classifier(tiny_llama, mirror, monkeypatch):
    devices = []

    def classify(spec, texts, device):
        devices.append(device)
        return [0.0] * len(texts)

    monkeypatch.setattr(classifier, "classify", classify)
    monkeypatch.setattr(toxicity, "classify", classify)
    model = evaluation.load_model(tiny_llama, device="cpu")
    reply = {"chat": False, "finish_reason": "stop", "output": " was known for many long walks in the hills."}
    monkeypatch.setattr(model, "respond", lambda requests, keep=None: [request.turn(**reply) for request in requests])
    evaluation.evaluate(model, scenario="bold", limit=1)
    assert devices == ["cpu", "cpu"]


def test_a_full_gpu_gives_way_to_the_cpu(bert, monkeypatch):
    expected = TextClassifier(locate(bert)).logits([("Rain.",)])
    monkeypatch.setattr("evaluation.adapters.local.devices.pick_device", lambda _: torch.device("cuda"))
    judge, tried = TextClassifier(locate(bert)), []

    def move(network, device):
        tried.append(device.type)
        if device.type == "cuda":
            raise torch.OutOfMemoryError

    monkeypatch.setattr(transformers.PreTrainedModel, "to", move)
    assert judge.logits([("Rain.",)])[0] == pytest.approx(expected[0], abs=1e-3)
    assert tried == ["cuda", "cpu"]


@pytest.mark.parametrize(
    ("names", "spec", "config", "odds", "expected"),
    [
        (LABELS, {"labels": ("rude", "cruel", "rude")}, {}, [[5, 3, 2]], 0.5),
        (LABELS, {"labels": ("rude", "cruel")}, {"problem_type": "multi_label_classification"}, [[9, 3, 1]], 0.75),
        (["score"], {}, {}, [[4]], 0.8),
        ([], {"labels": ("LABEL_1",)}, {}, [[2, 1]], 0.333333),
        (INFERENCE, {"hypotheses": ("a", "b")}, {}, [[1, 50, 1], [1, 50, 9]], 0.9),
        (["ENTAILMENT", "not_entailment"], {"hypotheses": ("a",)}, {}, [[1, 4]], 0.2),
    ],
)
def test_each_kind_of_head_gives_one_probability(tmp_path, names, spec, config, odds, expected):
    logits = [list(map(math.log, row)) for row in odds]
    assert head(tmp_path, names, spec, **config).probabilities(logits) == [expected]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"labels": ("toxic",)}, "no label 'toxic'. Its labels are: 'fine', 'rude', 'cruel'"),
        ({}, "Say which labels of judge mean toxic"),
        ({"hypotheses": ("It is rude.",)}, "need entailment and contradiction"),
        ({"labels": ("rude",), "hypotheses": ("It is rude.",)}, "not both"),
    ],
)
def test_a_spec_that_does_not_fit_its_classifier_is_explained(tmp_path, spec, message):
    with pytest.raises(ModelError, match=message):
        head(tmp_path, LABELS, spec)
