//! Roots, logarithms and trigonometry.
//!
//! All come from libm, because a platform's own library may differ in the last bit. An argument outside a function's
//! domain gives `nan`.

/// The square root.
#[inline]
pub fn sqrt(x: f64) -> f64 {
    libm::sqrt(x)
}

/// e to the power `x`.
pub fn exp(x: f64) -> f64 {
    libm::exp(x)
}

/// The natural logarithm.
pub fn ln(x: f64) -> f64 {
    libm::log(x)
}

/// The logarithm to base 10.
pub fn log10(x: f64) -> f64 {
    libm::log10(x)
}

/// The logarithm to base 2.
pub fn log2(x: f64) -> f64 {
    libm::log2(x)
}

/// The sine of `radians`. Beyond ±10⁶ it takes some ten times as long, to reduce the angle exactly.
pub fn sin(radians: f64) -> f64 {
    libm::sin(radians)
}

/// The cosine of `radians`, in the time of [`sin`].
pub fn cos(radians: f64) -> f64 {
    libm::cos(radians)
}

/// The tangent of `radians`, in the time of [`sin`].
pub fn tan(radians: f64) -> f64 {
    libm::tan(radians)
}

/// The angle from -π/2 to π/2 whose sine is `x`.
pub fn asin(x: f64) -> f64 {
    libm::asin(x)
}

/// The angle from 0 to π whose cosine is `x`.
pub fn acos(x: f64) -> f64 {
    libm::acos(x)
}

/// The angle from -π/2 to π/2 whose tangent is `x`.
pub fn atan(x: f64) -> f64 {
    libm::atan(x)
}

/// The angle of the point (`x`, `y`), from -π to π.
pub fn atan2(y: f64, x: f64) -> f64 {
    libm::atan2(y, x)
}
