//! The library as another program uses it. These tests also run without the default features.

mod released;
