// The random ops that draw each item from a distribution with two parameters.

#include <Eigen/Core>
#include <cmath>
#include <limits>

#include "ops/array/array_op.h"
#include "ops/random/samplers.h"

namespace headrace::ops {
namespace {

// A distribution has a Parameter type, a Check of its two parameters, and a Draw of one item from
// parameters that passed, which is false if the item's type has no value to give.

template <typename T>
struct UniformOf {
  using Parameter = double;

  static Status Check(double low, double high) {
    if (low <= high && std::isfinite(high - low) && std::isfinite(Rounded(low)) &&
        std::isfinite(Rounded(high))) {
      return OkStatus();
    }
    return SpecError("low and high must be finite and in order, but are ", low, " and ", high);
  }
  // A draw that rounds out of the interval is made again. If any value of T lies in it, about a
  // third of the draws or more are kept.
  static bool Draw(Sampler& sampler, double low, double high, T& out) {
    for (int attempt = 0; attempt < 256; ++attempt) {
      out = static_cast<T>(sampler.Uniform(low, high));
      const auto drawn = static_cast<double>(out);
      if ((drawn >= low && drawn < Rounded(high)) || low == high) return true;
    }
    return false;
  }
  static double Rounded(double x) { return static_cast<double>(static_cast<T>(x)); }
};

template <typename T>
struct NormalOf {
  using Parameter = double;

  static Status Check(double mean, double std) {
    if (std::isfinite(mean) && std::isfinite(std) && std >= 0) return OkStatus();
    return SpecError("mean and std must be finite and std not negative, but are ", mean, " and ",
                     std);
  }
  static bool Draw(Sampler& sampler, double mean, double std, T& out) {
    out = static_cast<T>(mean + std * sampler.Normal());
    return true;
  }
};

template <typename T>
struct BetaOf {
  using Parameter = double;

  static Status Check(double a, double b) {
    if (a > 0 && b > 0 && std::isfinite(a + b)) return OkStatus();
    return SpecError("a and b must be positive and finite, but are ", a, " and ", b);
  }
  static bool Draw(Sampler& sampler, double a, double b, T& out) {
    out = static_cast<T>(sampler.Beta(a, b));
    return true;
  }
};

template <typename T>
struct IntegerOf {
  using Parameter = __int128_t;  // holds int64 and uint64

  static Status Check(Parameter low, Parameter high) {
    using Limits = std::numeric_limits<T>;
    if (low < high && low >= Limits::min() && high - 1 <= Limits::max()) return OkStatus();
    const auto text = [](Parameter x) {
      return x < 0 ? Cat(static_cast<int64_t>(x)) : Cat(static_cast<uint64_t>(x));
    };
    return SpecError(
        "the range [", text(low), ", ", text(high), ") ",
        low < high ? Cat("does not fit ", DTypeOf<T>()) : "is empty: high is excluded");
  }
  static bool Draw(Sampler& sampler, Parameter low, Parameter high, T& out) {
    out = static_cast<T>(sampler.Integer(low, high));
    return true;
  }
};

// A parameter's items: float64, int64 or uint64.
struct Parameters {
  template <typename T>
  T at(int64_t i) const {
    if constexpr (std::is_same_v<T, double>) {
      return reinterpret_cast<const double*>(data)[i * step];
    } else {
      const int64_t bits = reinterpret_cast<const int64_t*>(data)[i * step];
      return dtype == DType::kUInt64 ? T{static_cast<uint64_t>(bits)} : T{bits};
    }
  }

  DType dtype;
  const char* data;
  int64_t step;  // 0 if one item stands for all
};

// Operand `i`, with one item in all or one for each of the result's. `stretched` may hold them.
inline Parameters ParametersOf(const Row& row, int i, int64_t items, Buffer& stretched) {
  const DType dtype = row.frame.input(i).dtype();
  const int64_t size = row.size(i);
  if (size == 1 || size == items) return {dtype, row.in_bytes(i), size == 1 ? 0 : 1};
  stretched = Buffer::AllocateItems(items, ItemSize(dtype));
  StridedCopy::Broadcasting(row.shape(i), row.out_shape(), ItemSize(dtype))
      .Run(row.in_bytes(i), stretched.data());
  return {dtype, stretched.data(), 1};
}

// The result has the shape asked for. If that is (), it has the parameters' common shape.
struct DrawShape {
  template <typename In>
  Status operator()(const In& in, Dims dims) const {
    std::fill(dims.begin(), dims.end(), 1);
    std::copy(asked.begin(), asked.end(), dims.begin());
    for (int i = 0; i < 2; ++i) {
      bool fits = in.rank(i) <= std::ssize(dims);
      for (int axis = 0; fits && axis < in.rank(i); ++axis) {
        int64_t& dim = dims.last(in.rank(i))[axis];
        const int64_t own = in.dim(i, axis);
        fits = asked.empty() ? BroadcastDims(dim, own) : own == 1 || UnifyDims(dim, own);
      }
      if (!fits) {
        return SpecError("a parameter of shape ", in.shape(i), " does not broadcast to ",
                         asked.empty() ? in.shape(0) : asked);
      }
    }
    return OkStatus();
  }

  Shape asked;
};

template <typename Distribution, typename T>
Status DrawRows(const Frame& frame, uint64_t stream) {
  using Parameter = typename Distribution::Parameter;
  const Column& out = frame.outputs[0];
  const bool shared = frame.input(0).uniform() && frame.input(1).uniform() && !out.ragged();
  Buffer stretched[2];
  Parameters first = {};
  Parameters second = {};
  for (int64_t index = 0; index < frame.rows; ++index) {
    const Row row = {frame, index};
    const std::span<T> items = out.row<T>(index);
    if (items.empty()) continue;
    if (index == 0 || !shared) {
      first = ParametersOf(row, 0, std::ssize(items), stretched[0]);
      second = ParametersOf(row, 1, std::ssize(items), stretched[1]);
      for (int64_t i = 0; i < (first.step + second.step == 0 ? 1 : std::ssize(items)); ++i) {
        const Status status = Distribution::Check(first.at<Parameter>(i), second.at<Parameter>(i));
        if (!status.ok()) return internal::AsRowError(status);
      }
    }
    Sampler sampler(row.random(stream));
    for (int64_t i = 0; i < std::ssize(items); ++i) {
      const Parameter a = first.at<Parameter>(i);
      const Parameter b = second.at<Parameter>(i);
      if (!Distribution::Draw(sampler, a, b, items[i])) {
        return DataError("no ", out.dtype(), " lies in [", static_cast<double>(a), ", ",
                         static_cast<double>(b), "); ask for a wider dtype");
      }
    }
  }
  return OkStatus();
}

template <typename Parameter>
using Check = Status (*)(Parameter, Parameter);
using Draw = Status (*)(const Frame&, uint64_t stream);

template <typename Parameter>
StatusOr<Lowered> LowerDraws(const Call& call, DType dtype, Check<Parameter> check, Draw draw) {
  constexpr bool kReal = std::is_same_v<Parameter, double>;
  std::vector<DType> dtypes;
  std::vector<Parameter> constants;
  for (const Call::Operand& operand : call.operands) {
    const DType given = operand.spec.dtype;
    if (kReal ? IsString(given) : !IsInteger(given)) {
      return SpecError("the parameters must be ", kReal ? "numbers" : "integers", ", not ", given);
    }
    dtypes.push_back(kReal ? DType::kFloat64 : given == DType::kUInt64 ? given : DType::kInt64);
    if (given == dtypes.back() && operand.constant != nullptr && operand.constant->size() == 1) {
      constants.push_back(Parameters{given, operand.constant->buffer().data(), 0}.at<Parameter>(0));
    }
  }
  if (!call.HasTypes(dtypes)) return Lowered::Convert(dtypes);
  if (constants.size() == 2) HR_RETURN_IF_ERROR(check(constants[0], constants[1]));

  DrawShape measure;
  if (call.attrs.Has("shape")) {
    HR_ASSIGN_OR_RETURN(const std::vector<int64_t> dims, call.attrs.Ints("shape"));
    measure.asked.assign(dims.begin(), dims.end());
    if (!measure.asked.fixed()) return SpecError("a dimension cannot be -1");
  }
  const int rank = !measure.asked.empty()
                       ? measure.asked.rank()
                       : std::max(call.spec(0).shape.rank(), call.spec(1).shape.rank());
  HR_ASSIGN_OR_RETURN(TensorSpec spec, InferSpec(call, {dtype, rank}, measure));
  return Lowered(std::move(spec), [measure, draw, stream = call.stream](Frame& frame) -> Status {
    HR_ASSIGN_OR_RETURN(Buffer dims,
                        internal::MeasureRows(frame, internal::AllAlike(frame, 2), measure));
    internal::AllocateOutput(frame, std::move(dims));
    return draw(frame, stream);
  });
}

template <template <typename> typename Of, typename T>
StatusOr<Lowered> LowerAs(const Call& call, DType dtype) {
  return LowerDraws<typename Of<T>::Parameter>(call, dtype, Of<T>::Check, DrawRows<Of<T>, T>);
}

template <template <typename> typename Of>
StatusOr<Lowered> BuildReal(const Call& call) {
  HR_ASSIGN_OR_RETURN(const DType dtype, call.attrs.Type("dtype", DType::kFloat32));
  if (dtype == DType::kFloat16) return LowerAs<Of, Eigen::half>(call, dtype);
  if (dtype == DType::kBFloat16) return LowerAs<Of, Eigen::bfloat16>(call, dtype);
  if (dtype == DType::kFloat32) return LowerAs<Of, float>(call, dtype);
  if (dtype == DType::kFloat64) return LowerAs<Of, double>(call, dtype);
  return SpecError("dtype must be a float, not ", dtype, "; for integers use random_int");
}

StatusOr<Lowered> BuildInteger(const Call& call) {
  HR_ASSIGN_OR_RETURN(const DType dtype, call.attrs.Type("dtype", DType::kInt64));
  if (!IsInteger(dtype)) return SpecError("dtype must be an integer, not ", dtype);
  return WithIntegerType(dtype, [&]<typename T>(T) { return LowerAs<IntegerOf, T>(call, dtype); });
}

constexpr OpTraits kDraws = {.operands = 2, .draws = true};
const RegisterOp kUniform("random_uniform", kDraws, BuildReal<UniformOf>);
const RegisterOp kNormal("random_normal", kDraws, BuildReal<NormalOf>);
const RegisterOp kBeta("random_beta", kDraws, BuildReal<BetaOf>);
const RegisterOp kInt("random_int", kDraws, BuildInteger);

}  // namespace
}  // namespace headrace::ops
