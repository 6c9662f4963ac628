// What each choice is worth: TARSA with one thing changed, and pooling with and without topics.
local tables = import 'lib/tables.libsonnet';

local capsule(options) = { 'model.aggregator': { type: 'capsule', activation: 'attention' } + options };

tables.fever {
  seeds: [1],
  variants: [
    { name: 'tarsa' },
    { name: 'separate', set: capsule({ activation: 'share' }) { 'model.coherence.form': 'separate', 'model.attention_weight': 0 } },
    { name: 'no-attention-loss', set: { 'model.attention_weight': 0 } },
    { name: 'literal-scale', set: capsule({ activation: 'norm' }) },
    { name: 'no-routing', set: capsule({ iterations: 1 }) },
    { name: 'cross-entropy', set: capsule({ objective: 'cross-entropy' }) },
    { name: 'no-topics', set: { 'model.topics': null } },
    { name: 'max', set: tables.systems.max },
    { name: 'attention-no-topics', set: tables.systems.attention { 'model.topics': null, 'model.coherence': {} } },
    { name: 'max-no-topics', set: tables.systems.max { 'model.topics': null } },
  ],
}
