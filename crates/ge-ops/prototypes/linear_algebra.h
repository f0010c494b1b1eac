// Linear algebra.

/**
 * The lower triangular `L` with `x = L @ L.H`, for each matrix in the last two axes. Only the lower
 * triangle of `x` is read. A matrix that is not positive definite gives a triangle of NaN.
 * Checked against TensorFlow.
 */
REG_OP(Cholesky)
    .INPUT(x, TensorType({DT_FLOAT, DT_DOUBLE, DT_FLOAT16, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_DOUBLE, DT_FLOAT16, DT_COMPLEX64, DT_COMPLEX128}))
    .OP_END_FACTORY_REG(Cholesky)

/**
 * The symmetric gradient of Cholesky's input. `x` is the factor that Cholesky gave, and `grad` its
 * gradient. Only their lower triangles are read.
 * Checked against TensorFlow.
 */
REG_OP(CholeskyGrad)
    .INPUT(x, TensorType({DT_FLOAT, DT_DOUBLE}))
    .INPUT(grad, TensorType({DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_DOUBLE}))
    .OP_END_FACTORY_REG(CholeskyGrad)

/**
 * Gaussian elimination with row exchanges, so that `input[p] = L @ U` for each square matrix. `lu`
 * holds `U` and, below the diagonal, `L`, whose own diagonal is ones. A pivot of exactly 0 fails
 * the run.
 * Checked against TensorFlow.
 */
REG_OP(Lu)
    .INPUT(input, TensorType({DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(lu, TensorType({DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(p, TensorType({DT_INT32, DT_INT64}))
    .REQUIRED_ATTR(output_idx_type, Type)
    .OP_END_FACTORY_REG(Lu)

/**
 * `x = q @ r` for each matrix, with orthonormal columns in `q` and an upper triangular `r`, whose
 * diagonal is real and may be negative. `q` is square with `full_matrices`, and otherwise has no
 * more columns than `x`.
 * Checked against TensorFlow.
 */
REG_OP(Qr)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(q, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(r, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .ATTR(full_matrices, Bool, false)
    .OP_END_FACTORY_REG(Qr)

/**
 * The rising eigenvalues of each Hermitian matrix, in the type of `x`, and its unit eigenvectors as
 * columns, each of any sign or phase. Only the lower triangle is read. Without `compute_v` the
 * vectors have shape `[0]`.
 * Checked against TensorFlow.
 */
REG_OP(SelfAdjointEig)
    .INPUT(x, TensorType({DT_DOUBLE, DT_FLOAT, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(eigen_value, TensorType({DT_DOUBLE, DT_FLOAT, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(eigen_vector, TensorType({DT_DOUBLE, DT_FLOAT, DT_COMPLEX64, DT_COMPLEX128}))
    .ATTR(compute_v, Bool, true)
    .OP_END_FACTORY_REG(SelfAdjointEig)

/**
 * `x = u @ diag(sigma) @ v.H` for each matrix, with falling `sigma` in the type of `x`. `u` and `v`
 * are square with `full_matrices`, and have shape `[0]` without `compute_uv`. A matrix that is not
 * finite gives NaN.
 * Checked against TensorFlow.
 */
REG_OP(Svd)
    .INPUT(x, TensorType({DT_DOUBLE, DT_FLOAT, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(sigma, TensorType({DT_DOUBLE, DT_FLOAT, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(u, TensorType({DT_DOUBLE, DT_FLOAT, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(v, TensorType({DT_DOUBLE, DT_FLOAT, DT_COMPLEX64, DT_COMPLEX128}))
    .ATTR(compute_uv, Bool, true)
    .ATTR(full_matrices, Bool, false)
    .OP_END_FACTORY_REG(Svd)

/**
 * The determinant of each square matrix in the last two axes.
 * Checked against TensorFlow.
 */
REG_OP(MatrixDeterminant)
    .INPUT(x, TensorType({DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .OP_END_FACTORY_REG(MatrixDeterminant)

/**
 * Each square matrix's determinant as `sign * exp(y)`, where it need not fit the type. The sign of
 * a complex one has size 1. A singular matrix gives 0 and minus infinity.
 * Checked against TensorFlow.
 */
REG_OP(LogMatrixDeterminant)
    .INPUT(x, TensorType({DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(sign, TensorType({DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .OP_END_FACTORY_REG(LogMatrixDeterminant)

/**
 * As LogMatrixDeterminant, for real matrices.
 * Checked against PyTorch.
 */
REG_OP(Slogdet)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(sign, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OP_END_FACTORY_REG(Slogdet)

/**
 * The principal `y` with `y @ y = input`, for each square matrix. A real matrix with a negative
 * eigenvalue gives NaN.
 * Checked against TensorFlow.
 */
REG_OP(MatrixSquareRoot)
    .INPUT(input, TensorType({DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .OP_END_FACTORY_REG(MatrixSquareRoot)

/**
 * The inverse of each square matrix or, with `adjoint`, of its conjugate transpose. A pivot of
 * exactly 0 fails the run; a matrix that is singular only to within rounding gives huge numbers.
 * Checked against TensorFlow.
 */
REG_OP(MatrixInverse)
    .INPUT(x, TensorType({DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .ATTR(adjoint, Bool, false)
    .OP_END_FACTORY_REG(MatrixInverse)

/**
 * The Moore-Penrose inverse of each matrix. A singular value counts as 0 unless it exceeds `rcond`
 * times the largest.
 * Checked against PyTorch.
 */
REG_OP(Pinverse)
    .INPUT(x, TensorType({DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_DOUBLE}))
    .ATTR(rcond, Float, 1e-15)
    .OP_END_FACTORY_REG(Pinverse)

/**
 * The `y` with `matrix @ y = rhs`, where `adjoint` takes the conjugate transpose of `matrix` first.
 * The leading axes broadcast. A pivot of exactly 0 fails the run.
 * Checked against TensorFlow.
 */
REG_OP(MatrixSolve)
    .INPUT(matrix, TensorType({DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .INPUT(rhs, TensorType({DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .ATTR(adjoint, Bool, false)
    .OP_END_FACTORY_REG(MatrixSolve)

/**
 * The shortest `y` that brings `matrix @ y` nearest to `rhs`. With `fast` it solves the normal
 * equations, with the scalar `l2` added to their diagonal, and needs full rank or a positive `l2`.
 * Otherwise it takes any rank, and `l2` has no effect. The leading axes broadcast.
 * Checked against TensorFlow.
 */
REG_OP(MatrixSolveLs)
    .INPUT(matrix, TensorType({DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .INPUT(rhs, TensorType({DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .INPUT(l2, TensorType({DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_DOUBLE}))
    .ATTR(fast, Bool, true)
    .OP_END_FACTORY_REG(MatrixSolveLs)

/**
 * As MatrixSolve, reading only the lower triangle of `matrix` or, without `lower`, the upper one. A
 * 0 on the diagonal gives infinities or NaN.
 * Checked against TensorFlow.
 */
REG_OP(MatrixTriangularSolve)
    .INPUT(matrix, TensorType({DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .INPUT(rhs, TensorType({DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .ATTR(lower, Bool, true)
    .ATTR(adjoint, Bool, false)
    .OP_END_FACTORY_REG(MatrixTriangularSolve)

/**
 * As MatrixTriangularSolve, where `bands` holds `[.., k, m]` diagonals from the highest down. Those
 * below the main one are padded at their starts, and those above it at their ends. An `rhs` of one
 * axis fewer than `bands` holds vectors. A 0 on the main diagonal fails the run.
 * Checked against TensorFlow.
 */
REG_OP(BandedTriangularSolve)
    .INPUT(bands, TensorType({DT_FLOAT, DT_DOUBLE, DT_FLOAT16, DT_COMPLEX64, DT_COMPLEX128}))
    .INPUT(rhs, TensorType({DT_FLOAT, DT_DOUBLE, DT_FLOAT16, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(output, TensorType({DT_FLOAT, DT_DOUBLE, DT_FLOAT16, DT_COMPLEX64, DT_COMPLEX128}))
    .ATTR(lower, Bool, true)
    .ATTR(adjoint, Bool, false)
    .OP_END_FACTORY_REG(BandedTriangularSolve)

/**
 * Solves for `rhs` of `[.., m, k]`, where `diagonals` is `[.., 3, m]`: the upper diagonal padded at
 * its end, the main one, and the lower one padded at its start. Without `partial_pivoting` no rows
 * are exchanged. A pivot of 0 gives NaN.
 * Checked against TensorFlow.
 */
REG_OP(TridiagonalSolve)
    .INPUT(diagonals, TensorType({DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .INPUT(rhs, TensorType({DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .ATTR(partial_pivoting, Bool, true)
    .OP_END_FACTORY_REG(TridiagonalSolve)

/**
 * The outer product of two vectors.
 * Checked against PyTorch.
 */
REG_OP(Ger)
    .INPUT(x1, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(x2, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(Ger)
