"""Working out how the tests of a JavaScript or TypeScript project are run."""
