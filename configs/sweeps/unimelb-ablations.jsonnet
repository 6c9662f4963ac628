// UniMelb's system without each of three things that its section 4 says helped. Shares Table 1's folder and scales.
local data = import 'lib/data.libsonnet';
local tables = import 'lib/tables.libsonnet';
local unimelb = import 'lib/unimelb.libsonnet';

local base = unimelb.tableBase(tables.onCpu) { data+: data.arct };
// On a CPU, about as many steps as one epoch of fuzzed data has.
local noFuzzer = { data+: { augmenter: null }, trainer+: if tables.onCpu then { epochs: 4 } else {} };

{
  output: 'runs/unimelb-' + if tables.onCpu then 'cpu' else 'paper',
  variants: [
    { name: 'test-system', base: base },
    { name: 'no-fuzzer', base: base + noFuzzer },
    { name: 'no-multi-task', base: base + unimelb.variants['no-multi-task'] },
    { name: 'last-state', base: base + unimelb.variants['last-state'] },
  ],
}
