//! The Python package: a thin layer over hexfloor's public API. Comments on what Python sees are its docstrings.

mod arguments;
mod arrays;
mod batch;
mod cells;
mod errors;
mod floor;
mod frames;
mod ids;
mod interrupt;
mod rows;
mod simulation;
mod state;
mod tools;

use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    // rust-numpy sets itself up on first use, and panics if a Ctrl-C is waiting then.
    module.py().import("numpy")?;
    drop(PyArray1::<u8>::zeros(module.py(), 0, false).try_readonly()?);
    module.add_class::<floor::Floor>()?;
    module.add_class::<rows::Rows>()?;
    module.add_class::<state::State>()?;
    module.add_class::<simulation::Simulation>()?;
    module.add_function(wrap_pyfunction!(simulation::black_tiles, module)?)?;
    module.add_function(wrap_pyfunction!(state::load, module)?)?;
    module.add_function(wrap_pyfunction!(batch::batch, module)?)?;
    module.add_function(wrap_pyfunction!(batch::counts, module)?)?;
    module.add_function(wrap_pyfunction!(tools::soup, module)?)?;
    module.add_function(wrap_pyfunction!(tools::estimate, module)?)?;
    module.add_function(wrap_pyfunction!(tools::draw, module)?)?;
    module.add("__version__", env!("CARGO_PKG_VERSION"))
}
