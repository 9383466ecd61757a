"""Relevance as Ding et al. define it: a network of single neurons, each handing its relevance to those that fed it.

It shares no code with the package and uses no gradients.
"""

import math

import numpy as np
import torch


def sigmoid(value):
    return 1 / (1 + math.exp(-value))


class Recursion:
    """A neuron is a number: its place in `values` and `feeders`. A vector is a list of neurons."""

    def __init__(self, model, source, target, gates, biases, epsilon):
        self.gates, self.biases, self.epsilon = gates, biases, epsilon
        self.values, self.feeders, self.states = [], [], {"context": []}
        tokens, lstm = (torch.tensor([source]), torch.tensor([target]).roll(1)), hasattr(model.encoder, "lstm")
        self.inputs = [
            [self.constants(row) for row in self.embed(stack, own, lstm)]
            for stack, own in zip((model.encoder, model.decoder), tokens, strict=True)
        ]
        self.states["decoder"] = (self.lstm if lstm else self.transformer)(model)
        output = model.decoder.fc_out if lstm else model.decoder.output_projection
        self.logits = [
            [self.linear(output, state)[token]] for state, token in zip(self.states["decoder"], target, strict=True)
        ]

    @staticmethod
    def embed(stack, tokens, lstm):
        vectors = stack.embed_tokens(tokens)
        if not lstm:
            vectors = vectors * stack.embed_scale + stack.embed_positions(tokens)
            vectors = stack.layernorm_embedding(vectors) if stack.layernorm_embedding else vectors
        return vectors[0].tolist()

    def relevance(self, vector):
        """Of each source position, and of each target position."""
        found = np.zeros(len(self.values))
        found[vector] = self.of(vector)
        for neuron in range(max(vector), -1, -1):
            if found[neuron]:
                for feeder, share in self.feeders[neuron]:
                    found[feeder] += share * found[neuron]
        return [[found[position].sum() for position in side] for side in self.inputs]

    def neuron(self, value, feeders=()):
        self.values.append(value)
        self.feeders.append(feeders)
        return len(self.values) - 1

    def of(self, vector):
        return np.array([self.values[neuron] for neuron in vector])

    def constants(self, values):
        return [self.neuron(value) for value in values]

    def weighted(self, weights, vector, bias=0.0):
        parts = np.asarray(weights) * self.of(vector)
        denominator = parts.sum() + (bias if self.biases == "absorb" else 0)
        shares = parts / (denominator + math.copysign(self.epsilon, denominator))
        return self.neuron(parts.sum() + bias, list(zip(vector, shares.tolist(), strict=True)))

    def affine(self, matrix, bias, vector):
        biases = [0] * len(matrix) if bias is None else bias.tolist()
        return [self.weighted(row, vector, own) for row, own in zip(matrix.tolist(), biases, strict=True)]

    def linear(self, layer, vector):
        return self.affine(layer.weight, layer.bias, vector)

    def added(self, first, second):
        return [self.weighted([1, 1], pair) for pair in zip(first, second, strict=True)]

    def through(self, function, vector):
        return [self.neuron(function(self.values[each]), [(each, 1)]) for each in vector]

    def gated(self, openings, signals):
        share = 0.5 if self.gates == "half" else 0
        return [
            self.neuron(self.values[gate] * self.values[signal], [(gate, share), (signal, 1 - share)])
            for gate, signal in zip(self.through(sigmoid, openings), signals, strict=True)
        ]

    def mixed(self, scores, vectors):
        weights = torch.tensor(scores).softmax(0).numpy()
        return [self.weighted(weights, column) for column in zip(*vectors, strict=True)]

    def step(self, weights, vector, state):
        of_input, of_hidden, first, second = weights
        sums = self.affine(torch.cat([of_input, of_hidden], 1), first + second, vector + state[0])
        admit, keep, new, emit = np.reshape(sums, (4, -1)).tolist()
        cell = self.added(self.gated(keep, state[1]), self.gated(admit, self.through(math.tanh, new)))
        return self.gated(emit, self.through(math.tanh, cell)), cell

    def lstm(self, model):
        encoder, decoder, memory, states = model.encoder, model.decoder, self.inputs[0], []
        for layer in range(encoder.num_layers):
            halves, ends = [], []
            for weights, order in zip(encoder.lstm.all_weights[2 * layer :], (1, -1), strict=False):
                steps = [[self.constants([0] * encoder.hidden_size)] * 2]
                for vector in memory[::order]:
                    steps.append(self.step(weights, vector, steps[-1]))
                halves.append([hidden for hidden, _ in steps[1:]][::order])
                ends.append(steps[-1])
            memory = [forward + backward for forward, backward in zip(*halves, strict=True)]
            hidden, cell = (ends[0][part] + ends[1][part] for part in (0, 1))
            states.append(
                (self.linear(decoder.encoder_hidden_proj, hidden), self.linear(decoder.encoder_cell_proj, cell))
            )
        self.states |= {"forward": halves[0], "backward": halves[1], "encoder": memory}
        fed, outputs = self.constants([0] * decoder.hidden_size), []
        for word in self.inputs[1]:
            vector = word + fed
            for layer, unit in enumerate(decoder.layers):
                states[layer] = self.step(list(unit.parameters()), vector, states[layer])
                vector = states[layer][0]
            query = self.of(self.linear(decoder.attention.input_proj, vector))
            context = self.mixed([query @ self.of(state) for state in memory], memory)
            self.states["context"].append(context)
            fed = self.through(math.tanh, self.linear(decoder.attention.output_proj, context + vector))
            outputs.append(self.linear(decoder.additional_fc, fed))
        return outputs

    def normed(self, norm, vector):
        centring = torch.eye(len(vector), dtype=torch.float64) - 1 / len(vector)
        return self.affine(
            norm.weight[:, None] * centring / math.sqrt(self.of(vector).var() + norm.eps), norm.bias, vector
        )

    def attention(self, module, queries, memory, causal):
        keys, values = ([self.linear(layer, x) for x in memory] for layer in (module.k_proj, module.v_proj))
        outputs = []
        for place, vector in enumerate(queries):
            query, seen, joined = self.of(self.linear(module.q_proj, vector)), place + 1 if causal else None, []
            for start in range(0, len(query), module.head_dim):
                head = slice(start, start + module.head_dim)
                scores = [query[head] @ self.of(key[head]) / math.sqrt(module.head_dim) for key in keys[:seen]]
                joined += self.mixed(scores, [value[head] for value in values[:seen]])
            outputs.append(self.linear(module.out_proj, joined))
        return outputs

    def stack(self, stack, states, memory):
        for layer in stack.layers:
            norms = [layer.self_attn_layer_norm, memory and layer.encoder_attn_layer_norm, layer.final_layer_norm]
            for block, norm in ((block, norm) for block, norm in enumerate(norms) if norm):
                read = [self.normed(norm, x) for x in states] if layer.normalize_before else states
                if block == 0:
                    branch = self.attention(layer.self_attn, read, read, causal=bool(memory))
                elif block == 1:
                    branch = self.states["context"] = self.attention(layer.encoder_attn, read, memory, causal=False)
                else:
                    hidden = [self.through(lambda value: max(value, 0), self.linear(layer.fc1, x)) for x in read]
                    branch = [self.linear(layer.fc2, x) for x in hidden]
                states = list(map(self.added, states, branch))
                states = states if layer.normalize_before else [self.normed(norm, x) for x in states]
        return [self.normed(stack.layer_norm, x) for x in states] if stack.layer_norm else states

    def transformer(self, model):
        self.states["encoder"] = self.stack(model.encoder, self.inputs[0], None)
        return self.stack(model.decoder, self.inputs[1], self.states["encoder"])
