"""Trains on the GPU and on the CPU, and compares the losses. The argument names the case."""

import copy
import sys

import torch
from torch import nn
from torch.nn import functional
from train_step import make_gpt


def train(model, inputs, targets, wrap, autocast, optimiser_of):
    device = inputs.device.type
    optimiser = optimiser_of(model.parameters())
    run = wrap(model)
    losses = []
    for _ in range(3):
        with torch.autocast(device, torch.bfloat16, enabled=autocast):
            loss = functional.cross_entropy(run(inputs).flatten(0, -2).float(), targets.flatten())
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return torch.tensor(losses)


def compare(model, inputs, targets, tolerance, wrap=lambda model: model, **settings):
    on_gpu = train(copy.deepcopy(model).cuda(), inputs.cuda(), targets.cuda(), wrap, **settings)
    on_cpu = train(model, inputs, targets, lambda model: model, **settings)
    print("GPU", on_gpu.tolist(), "CPU", on_cpu.tolist())
    torch.testing.assert_close(on_gpu, on_cpu, rtol=0, atol=tolerance)
    # The steps must change the loss by far more than the tolerance, or gradients would go untested.
    assert on_cpu[0] - on_cpu[2] > 20 * tolerance


def gpt(**settings):
    tokens = torch.randint(128, (2, 33))
    model = make_gpt(vocabulary=128, width=64, layers=2)
    compare(
        model,
        tokens[:, :-1],
        tokens[:, 1:],
        tolerance=0.005,
        autocast=True,
        optimiser_of=lambda weights: torch.optim.AdamW(weights, lr=3e-3),
        **settings,
    )


def convolutions():
    # Scripts often set these, and they must not bring cuDNN back.
    torch.backends.cudnn.enabled = True
    torch.backends.cudnn.benchmark = True
    assert torch.backends.cudnn.version() is None
    model = nn.Sequential(
        nn.Conv2d(3, 8, 3, padding=1),
        nn.BatchNorm2d(8),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Conv2d(8, 8, 3, groups=8),
        nn.Conv2d(8, 16, 3, stride=2),
        nn.Flatten(),
        nn.Linear(64, 10),
    )
    with torch.backends.cudnn.flags(enabled=True):
        compare(
            model,
            torch.randn(4, 3, 16, 16),
            torch.randint(10, (4,)),
            tolerance=1e-5,
            autocast=False,
            optimiser_of=lambda weights: torch.optim.SGD(weights, lr=0.05, momentum=0.9),
        )


def graph():
    model = nn.Sequential(nn.Linear(4096, 64), nn.ReLU(), nn.Linear(64, 8))
    on_gpu, x = copy.deepcopy(model).cuda(), torch.zeros(16, 4096).cuda()
    on_gpu(x)
    recorded = torch.cuda.CUDAGraph()
    with torch.no_grad(), torch.cuda.graph(recorded):
        y = on_gpu(x)
    for _ in range(2):
        x.copy_(torch.randn(16, 4096))
        recorded.replay()
        torch.testing.assert_close(y.cpu(), model(x.cpu()))


CASES = {
    "eager": gpt,
    "compiled": lambda: gpt(wrap=torch.compile),
    "convolutions": convolutions,
    "graph": graph,
}

torch.manual_seed(0)
for name in sys.argv[1:]:
    CASES[name]()
    print(name, "passed")
