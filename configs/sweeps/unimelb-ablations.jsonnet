// UniMelb's system with and without what its section 4 says helped. Shares Table 1's folder and scales.
local data = import 'lib/data.libsonnet';
local tables = import 'lib/tables.libsonnet';
local unimelb = import 'lib/unimelb.libsonnet';

local base = unimelb.tableBase(tables.onCpu) { data+: data.arct };
local plain = unimelb.base { data: data.arct };

{
  output: 'runs/unimelb-' + if tables.onCpu then 'cpu' else 'paper',
  variants: [
    { name: 'test-system', base: base },
    { name: 'no-fuzzer', base: plain },
    { name: 'no-fuzzer-no-vectors', base: plain, set: { 'model.encoder.vectors': null } },
    { name: 'no-fuzzer-bidirectional', base: plain + unimelb.variants.bidirectional },
    { name: 'full-fuzzer', base: plain + unimelb.fullFuzzer },
    { name: 'no-multi-task', base: base + unimelb.variants['no-multi-task'] },
    { name: 'last-state', base: base + unimelb.variants['last-state'] },
  ],
}
