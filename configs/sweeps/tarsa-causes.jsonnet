// Why capsules or topics might lose: TARSA with one thing changed, and the winner of Table 5 without topics.
local tables = import 'lib/tables.libsonnet';

local capsule(options) = { 'model.aggregator': { type: 'capsule' } + options };

tables.fever {
  seeds: [1],
  variants: [
    { name: 'tarsa' },
    { name: 'literal-scale', set: capsule({ activation: 'norm' }) },
    { name: 'no-routing', set: capsule({ iterations: 1 }) },
    { name: 'cross-entropy', set: capsule({ objective: 'cross-entropy' }) },
    { name: 'no-topics', set: { 'model.topics': null } },
    { name: 'max', set: tables.systems.max },
    { name: 'max-no-topics', set: tables.systems.max { 'model.topics': null } },
  ],
}
