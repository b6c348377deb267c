// Stands in for the loader that lmdb imports. In a bundle, lmdb would look for its addon beside the bundle.
const { dirname, join } = require("node:path");

module.exports = () => require("node-gyp-build-optional-packages")(join(dirname(require.resolve("lmdb")), ".."));
