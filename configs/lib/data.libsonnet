// Benchmark files: under $FACTKIT_DATA if they are there, and otherwise from their official source.
local root = std.extVar('FACTKIT_DATA');
local file(path, otherwise) = if root != '' && std.native('exists')(root + '/' + path) then root + '/' + path else otherwise;

local fever(name, sha256, size) =
  file('fever/' + name, { url: 'https://fever.ai/download/fever/' + name, sha256: sha256, size: size });
local arct(path, sha256, size) = {
  url: 'https://raw.githubusercontent.com/habernal/semeval2018-task12/72a8d6a492efdd63b137195375e836107392e63a/' + path,
  sha256: sha256,
  size: size,
};
local snopes(name) = file('snopes/' + name, {
  how_to_get: 'The UKP Snopes corpus is licensed on request: ask the UKP Lab, as '
              + 'https://github.com/UKPLab/conll2019-snopes-experiments describes. Then put snopes.train.jsonl, '
              + 'snopes.dev.jsonl, snopes.test.jsonl and snopes.page.json in $FACTKIT_DATA/snopes.',
});

{
  fever: {
    reader: 'fever',
    train: fever('train.jsonl', 'eba7e8f87076753f8494718b9a857827af7bf73e76c9e4b75420207d26e588b6', '145,449 claims, tens of MB'),
    dev: file('fever/dev.jsonl', fever('shared_task_dev.jsonl', 'e89865bfe1b4dd054e03dd57d7241a6fde24862905f31117cf0cd719f7c78df7', '19,998 claims, a few MB')),
    test: file('fever/test.jsonl', null),  // The official test set is blind.
    corpus: file('fever/wiki-pages', fever('wiki-pages.zip', '4b06d95da6adf7fe02d2796176c670dacccb21348da89cba4c50676ab99665f2', '1.7 GB')),
  },
  arct: {
    reader: {
      type: 'arct',
      labels: file('arct/truth.txt', arct('codalab/competition/test_data/truth.txt', '183a8a96ced4b45718f2380d8b1982240aa4035edc11c6be7570d2fb76ab5b57', '13 kB')),
    },
    train: file('arct/train-full.txt', arct('data/train/train-full.txt', 'dfdf96122d0fa08f4ff8aee9cde3f70a013f37da40d01955f1c7a7d23905d9ed', '488 kB')),
    dev: file('arct/dev-full.txt', arct('data/dev/dev-full.txt', '16f6d6ffdca3b8fe3c011ded04d251fed5f48d432a4e451e77632c9d213a5e02', '126 kB')),
    test: file('arct/test-only-data.txt', arct('data/test/test-only-data.txt', 'b970435a55fd143607dc78f7ce0de2b1a9833eff4b061948100f50af26a1273f', '181 kB')),
  },
  snopes: {
    reader: 'snopes',
    train: snopes('snopes.train.jsonl'),
    dev: snopes('snopes.dev.jsonl'),
    test: snopes('snopes.test.jsonl'),
    corpus: snopes('snopes.page.json'),
  },
  demo: {
    local folder = std.substr(std.thisFile, 0, std.length(std.thisFile) - std.length('lib/data.libsonnet')) + 'demo/',
    reader: 'jsonl',
    train: folder + 'train.jsonl',
    dev: folder + 'dev.jsonl',
  },
}
