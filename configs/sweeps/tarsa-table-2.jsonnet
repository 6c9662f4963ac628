// TARSA's Table 2: the comparators on FEVER. Quoted figures are the paper's, on dev.
local tables = import 'lib/tables.libsonnet';

tables.fever {
  variants: tables.rows(self.metrics, [
    ['tarsa', 0.8124, 0.7796],
    ['transformer-xh', 0.7805, 0.7498],
    ['kgat', 0.7802, 0.7588],
    ['gear', 0.7484, 0.7069],
    ['bert-pair', 0.733, 0.689],
    ['bert-concat', 0.7367, 0.6889],
    ['majority'],
    ['random'],
  ]),
}
