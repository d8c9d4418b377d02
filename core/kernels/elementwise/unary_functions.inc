// The functions of one operand. UnaryKind, TraitsOf and the CPU's loops are all made from these
// rows, whose order means nothing. A row has:
//  - the kind and its FunctionTraits;
//  - its loop on float32, from the drivers in unary_loops.cc;
//  - its value at a double, which may capture `alpha` and `beta`;
//  - optionally, its exact value at an integer.
// Null stands for a form that the function does not have.

UNARY(kAbs, TRAITS("Abs"),
      Short([](V x) { return hn::Abs(x); }),
      [](double x) { return std::abs(x); },
      [](auto x) { return IsNegative(x) ? -Bits(x) : Bits(x); })
UNARY(kNeg, TRAITS("Neg"),
      Short([](V x) { return hn::Neg(x); }),
      [](double x) { return -x; },
      [](auto x) { return -Bits(x); })
UNARY(kSign, TRAITS("Sign"),
      Sweep<Sign>,
      [](double x) { return x > 0 ? 1 : x < 0 ? -1 : x; },
      [](auto x) { return IsNegative(x) ? -1 : int{x != 0}; })
UNARY(kCeil, TRAITS("Ceil"),
      Short([](V x) { return hn::Ceil(x); }),
      [](double x) { return std::ceil(x); })
UNARY(kFloor, TRAITS("Floor"),
      Short([](V x) { return hn::Floor(x); }),
      [](double x) { return std::floor(x); })
UNARY(kRound, TRAITS("Round"),
      Short([](V x) { return hn::Round(x); }),
      [](double x) { return std::nearbyint(x); })
UNARY(kReciprocal, TRAITS("Reciprocal", .divides = true),
      Short([](V x) { return Constant<1.f>() / x; }),
      [](double x) { return 1 / x; })
UNARY(kSqrt, TRAITS("Sqrt"),
      Short([](V x) { return hn::Sqrt(x); }),
      [](double x) { return std::sqrt(x); })
UNARY(kRsqrt, TRAITS("Rsqrt", .divides = true),
      Short([](V x) { return Constant<1.f>() / hn::Sqrt(x); }),
      [](double x) { return 1 / std::sqrt(x); })
UNARY(kSquare, TRAITS("Square"),
      Short([](V x) { return x * x; }),
      [](double x) { return x * x; },
      [](auto x) { return Bits(x) * Bits(x); })
UNARY(kCube, TRAITS("Cube"),
      Short([](V x) { return x * x * x; }),
      [](double x) { return x * x * x; },
      [](auto x) { return Bits(x) * Bits(x) * Bits(x); })
UNARY(kExp, TRAITS("Exp", .effort = kMedium),
      Bundled([](const auto& x) { return Exp(x); }),
      [](double x) { return std::exp(x); })
UNARY(kExpm1, TRAITS("Expm1", .effort = kMedium),
      Sweep<Expm1>,
      [](double x) { return std::expm1(x); })
UNARY(kLog, TRAITS("Log", .effort = kMedium),
      Sweep<Log>,
      [](double x) { return std::log(x); })
UNARY(kLog1p, TRAITS("Log1p", .effort = kMedium),
      Sweep<Log1p>,
      [](double x) { return std::log1p(x); })
UNARY(kErf, TRAITS("Erf", .effort = kMedium),
      Bundled([](const auto& x) { return Erf(x); }),
      [](double x) { return std::erf(x); })
UNARY(kSin, TRAITS("Sin", .effort = kMedium),
      Sweep<Sin>,
      [](double x) { return std::sin(x); })
UNARY(kCos, TRAITS("Cos", .effort = kMedium),
      Sweep<Cos>,
      [](double x) { return std::cos(x); })
UNARY(kTan, TRAITS("Tan", .effort = kMedium),
      Sweep<Tan>,
      [](double x) { return std::tan(x); })
UNARY(kAsin, TRAITS("Asin", .effort = kMedium),
      Sweep<Asin>,
      [](double x) { return std::asin(x); })
UNARY(kAcos, TRAITS("Acos", .effort = kMedium),
      Sweep<Acos>,
      [](double x) { return std::acos(x); })
UNARY(kAtan, TRAITS("Atan", .effort = kMedium),
      Sweep<Atan>,
      [](double x) { return std::atan(x); })
UNARY(kSinh, TRAITS("Sinh", .effort = kMedium),
      Sweep<Sinh>,
      [](double x) { return std::sinh(x); })
UNARY(kCosh, TRAITS("Cosh", .effort = kMedium),
      Sweep<Cosh>,
      [](double x) { return std::cosh(x); })
UNARY(kTanh, TRAITS("Tanh", .effort = kMedium),
      Bundled([](const auto& x) { return Tanh(x); }),
      [](double x) { return RealTanh(x); })
UNARY(kAsinh, TRAITS("Asinh", .effort = kMedium),
      Sweep<Asinh>,
      [](double x) { return std::asinh(x); })
// Below -2, musl gives a number or an infinity.
UNARY(kAcosh, TRAITS("Acosh", .effort = kMedium),
      Sweep<Acosh>,
      [](double x) { return x < 1 ? std::numeric_limits<double>::quiet_NaN() : std::acosh(x); })
UNARY(kAtanh, TRAITS("Atanh", .effort = kMedium),
      Sweep<Atanh>,
      [](double x) { return std::atanh(x); })
UNARY(kRelu, TRAITS("Relu"),
      Short([](V x) { return PseudoMax(x, Zero()); }),
      [](double x) { return RealRelu(x); },
      [](auto x) { return IsNegative(x) ? 0 : x; })
// To [alpha, beta].
UNARY(kClamp, TRAITS("Clamp"),
      Parameterized<kUnrolled>([](V x, V min, V max) { return ClampKeepingNan(x, min, max); }),
      [=](double x) { return RealClamp(x, alpha, beta); })
UNARY(kLeakyRelu, TRAITS("LeakyRelu"),
      Parameterized<kUnrolled>(
          [](V x, V alpha, V) { return hn::IfThenElse(x < Zero(), x * alpha, x); }),
      [=](double x) { return x < 0 ? alpha * x : x; })
UNARY(kThresholdedRelu, TRAITS("ThresholdedRelu"),
      Parameterized([](V x, V alpha, V) { return hn::IfThenElseZero(x > alpha, x); }),
      [=](double x) { return x > alpha ? x : 0; })
UNARY(kElu, TRAITS("Elu", .effort = kMedium),
      Parameterized([](V x, V alpha, V) { return Elu(x, alpha); }),
      [=](double x) { return RealElu(x, alpha); })
// beta is ONNX's gamma.
UNARY(kSelu, TRAITS("Selu", .effort = kMedium),
      Parameterized([](V x, V alpha, V gamma) { return gamma * Elu(x, alpha); }),
      [=](double x) { return beta * RealElu(x, alpha); })
UNARY(kCelu, TRAITS("Celu", .effort = kMedium),
      Parameterized([](V x, V alpha, V) { return Celu(x, alpha); }),
      [=](double x) { return x < 0 ? alpha * std::expm1(x / alpha) : x; })
// alpha is ONNX's bias, beta its lambd.
UNARY(kShrink, TRAITS("Shrink", .effort = kMedium),
      Parameterized([](V x, V bias, V lambd) { return Shrink(x, bias, lambd); }),
      [=](double x) { return x < -beta ? x + alpha : x > beta ? x - alpha : 0; })
UNARY(kSigmoid, TRAITS("Sigmoid", .effort = kMedium),
      Bundled([](const auto& x) { return Sigmoid(x); }),
      [](double x) { return RealSigmoid(x); })
UNARY(kHardSigmoid, TRAITS("HardSigmoid"),
      Parameterized<kUnrolled>([](V x, V alpha, V beta) { return HardSigmoid(x, alpha, beta); }),
      [=](double x) { return RealClamp(alpha * x + beta, 0, 1); })
UNARY(kHardSwish, TRAITS("HardSwish"),
      Short([](V x) { return x * HardSigmoid(x, Constant<1.f / 6>(), Constant<0.5f>()); }),
      [](double x) { return x * RealClamp(x / 6 + 0.5, 0, 1); })
// x * sigmoid(alpha * x)
UNARY(kSwish, TRAITS("Swish", .effort = kMedium),
      SwishLoop,
      [=](double x) { return x * RealSigmoid(alpha * x); })
UNARY(kSoftplus, TRAITS("Softplus", .effort = kMedium),
      Sweep<Softplus>,
      [](double x) { return RealSoftplus(x); })
UNARY(kSoftsign, TRAITS("Softsign", .effort = kMedium),
      Short([](V x) { return x / (hn::Abs(x) + Constant<1.f>()); }),
      [](double x) { return x / (1 + std::abs(x)); })
UNARY(kMish, TRAITS("Mish", .effort = kMedium),
      Sweep<Mish>,
      [](double x) { return x * std::tanh(RealSoftplus(x)); })
UNARY(kGelu, TRAITS("Gelu", .effort = kMedium),
      Bundled([](const auto& x) { return Gelu(x); }),
      [](double x) { return x / 2 * std::erfc(-x / sqrt2); })
UNARY(kGeluTanh, TRAITS("GeluTanh", .effort = kMedium),
      Bundled([](const auto& x) { return GeluTanh(x); }),
      [](double x) { return x * RealSigmoid(2 * sqrt2 * inv_sqrtpi * (x + 0.044715 * x * x * x)); })
// alpha * x + beta. It rounds twice, like the Mul and the Add that it stands for.
UNARY(kAffine, TRAITS("Affine"),
      Parameterized<kUnrolled>([](V x, V alpha, V beta) { return x * alpha + beta; }),
      [=](double x) { return alpha * x + beta; })
// It takes only bools, for which FindUnaryLoop has a loop.
UNARY(kNot, TRAITS("Not"), nullptr, nullptr)
UNARY(kBitwiseNot, TRAITS("BitwiseNot"), nullptr, nullptr, [](auto x) { return ~x; })
UNARY(kIsNan, TRAITS("IsNaN", .gives_bools = true),
      UnaryLoop<float>([](V x) { return ToBools(hn::IsNaN(x)); }),
      [](double x) { return std::isnan(x); })
// Detects +inf if alpha is not 0, and -inf if beta is not 0.
UNARY(kIsInf, TRAITS("IsInf", .gives_bools = true),
      Parameterized([](V x, V alpha, V beta) { return IsInf(x, alpha, beta); }),
      [=](double x) { return std::isinf(x) && (x > 0 ? alpha : beta) != 0; })
