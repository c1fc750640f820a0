#include "adv_api/normalization/layernorm.h"
#include "routine.h"

namespace ascrun {
namespace {

Numbers MeanOfEachRow(const Numbers& values, const Rows& rows)
{
    Numbers means(rows.rows);
    for (int64_t index = 0; index < rows.Count(); ++index) {
        means[index / rows.columns] += values[index] / rows.columns;
    }
    return means;
}

} // namespace

void NormalizeRows(const Normalization& how, const Scratch& scratch, Site site)
{
    using namespace types;
    const Rows& rows = how.rows;
    Routine call(how.name, site);
    call.Allow(how.src.type, REALS, REALS | BF16);
    call.RequireWholeBlocks(how.src.type, rows);
    Numbers values = call.Read("src", how.src, rows);
    const Numbers residual = call.ReadOr("gx", how.residual, rows, 0);
    const Numbers gamma = call.ReadOr("gamma", how.gamma, rows.columns, 1);
    const Numbers beta = call.ReadOr("beta", how.beta, rows.columns, 0);
    for (int64_t index = 0; index < rows.Count(); ++index) {
        values[index] = values[index] * how.alpha + residual[index];
    }
    const bool isGiven = !how.givenMean.isNull;
    const Numbers means = isGiven || !how.centres ? call.ReadOr("mean", how.givenMean, rows.rows, 0)
                                                  : MeanOfEachRow(values, rows);
    Numbers squares(rows.Count());
    for (int64_t index = 0; index < rows.Count(); ++index) {
        values[index] -= means[index / rows.columns];
        squares[index] = values[index] * values[index];
    }
    const Numbers variances =
        isGiven ? call.Read("variance", how.givenVariance, rows.rows) : MeanOfEachRow(squares, rows);
    Numbers factors;
    for (const Number variance : variances) {
        factors.push_back(1 / std::sqrt(variance + how.epsilon));
    }
    for (int64_t index = 0; index < rows.Count(); ++index) {
        const int64_t column = index % rows.columns;
        values[index] = values[index] * factors[index / rows.columns] * gamma[column] + beta[column];
    }
    call.Spoil("src", how.src.place, how.reusesSource ? rows.rows * rows.stride * SizeOf(how.src.type) : 0);
    call.WritePadded("dst", how.dst, rows, values);
    call.Write("mean", how.mean, rows.rows, means);
    call.Write("variance", how.variance, rows.rows, variances);
    call.Write("rstd", how.inverseDeviation, rows.rows, factors);
    call.Finish(scratch);
}

void LayerNormGradient(const Operand& pdX, const Operand& normalized, const Operand& dy, const Operand& x,
                       const Operand& variance, const Operand& mean, const Operand& gamma, double epsilon,
                       const Rows& rows, const Scratch& scratch, Site site)
{
    Routine call("LayerNormGrad", site);
    call.Allow(x.type, types::REALS, types::REALS);
    call.RequireWholeBlocks(x.type, rows);
    Numbers slopes = call.Read("dy", dy, rows);
    Numbers values = call.Read("x", x, rows);
    const Numbers variances = call.Read("variance", variance, rows.rows);
    const Numbers means = call.Read("mean", mean, rows.rows);
    const Numbers weights = call.Read("gamma", gamma, rows.columns);
    const auto factorAt = [&](int64_t index) { return 1 / std::sqrt(variances[index / rows.columns] + epsilon); };
    Numbers products(rows.Count());
    for (int64_t index = 0; index < rows.Count(); ++index) {
        values[index] = (values[index] - means[index / rows.columns]) * factorAt(index);
        slopes[index] *= weights[index % rows.columns];
        products[index] = slopes[index] * values[index];
    }
    const Numbers meanSlopes = MeanOfEachRow(slopes, rows);
    const Numbers meanProducts = MeanOfEachRow(products, rows);
    // This is zero when the given mean is the row's own.
    const Numbers meanValues = MeanOfEachRow(values, rows);
    for (int64_t index = 0; index < rows.Count(); ++index) {
        const int64_t row = index / rows.columns;
        slopes[index] =
            (slopes[index] - meanSlopes[row] - (values[index] - meanValues[row]) * meanProducts[row]) * factorAt(index);
    }
    call.WritePadded("pdX", pdX, rows, slopes);
    call.WritePadded("resForGamma", normalized, rows, values);
    call.Finish(scratch);
}

void LayerNormWeightGradients(const Operand& pdGamma, const Operand& pdBeta, const Operand& normalized,
                              const Operand& dy, const Rows& rows, const Scratch& scratch, Site site)
{
    Routine call("LayerNormGradBeta", site);
    call.Allow(dy.type, types::REALS, types::REALS);
    call.RequireWholeBlocks(dy.type, rows);
    const Numbers values = call.Read("resForGamma", normalized, rows);
    const Numbers slopes = call.Read("dy", dy, rows);
    Numbers gamma(rows.columns);
    Numbers beta(rows.columns);
    for (int64_t index = 0; index < rows.Count(); ++index) {
        gamma[index % rows.columns] += slopes[index] * values[index];
        beta[index % rows.columns] += slopes[index];
    }
    call.Write("pdGamma", pdGamma, rows.columns, gamma);
    call.Write("pdBeta", pdBeta, rows.columns, beta);
    call.Finish(scratch);
}

} // namespace ascrun
