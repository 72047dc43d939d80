#pragma once

#include <string_view>

namespace fewdim::program {

/// The report's style sheet. Its blue, orange and vermilion are Okabe and Ito's, which the colour-blind can tell apart.
inline constexpr std::string_view report_style = R"css(
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2127; background: #fff; max-width: 1000px; margin: 28px auto;
       padding: 0 20px; overflow-wrap: anywhere }
h1 { font-size: 23px; line-height: 1.3; margin: 0 0 14px }
h2 { font-size: 18px; margin: 30px 0 6px; padding-top: 12px; border-top: 1px solid #d5dae0; break-after: avoid }
p { margin: 6px 0 12px }
h1 + p { color: inherit; font-size: 16px }
p, figcaption, dt, footer { color: #505a66 }
footer { font-size: 13px; margin-top: 30px }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 1px 18px; margin: 0 }
dd { margin: 0 }
ul { background: #fff6e3; border-left: 4px solid #e69f00; margin: 16px 0 0; padding: 8px 14px 8px 30px }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(420px, 100%), 1fr)); gap: 18px 40px }
figure { margin: 0; break-inside: avoid }
figcaption { font-size: 13px }
h3 { font-size: 15px; margin: 4px 0 }
details { margin-top: 12px; overflow-x: auto }
summary { cursor: pointer }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
td, th { padding: 2px 8px; text-align: right; border-bottom: 1px solid #e8ebee; white-space: nowrap }
tr > :first-child { text-align: left }

svg { max-width: 100%; height: auto; display: block; font-size: 12px }
text { fill: #1c2127; text-anchor: middle; dominant-baseline: central }
path { fill: none }
.start { text-anchor: start }
.end { text-anchor: end }
.axis { font-size: 13px }
.grid { stroke: #e8ebee }
.frame { fill: none; stroke: #9aa4af }
.guide { stroke: #1c2127; stroke-dasharray: 5 4 }
.zero, .whisker { stroke: #1c2127 }
.fitted { fill: #0072b2; fill-opacity: .5 }
.tested { stroke: #e69f00; stroke-width: 1.3 }
.outlier { stroke: #d55e00; stroke-width: 2 }
.flag { fill: #9c4400; stroke: #fff; stroke-width: 3; paint-order: stroke }
.curve { stroke: #1c2127; stroke-width: 2 }
.contour { stroke-width: 1.6; stroke-linecap: round }
.casing { stroke: #1c2127; stroke-width: 2.6; stroke-linecap: round }
.coloured { fill-opacity: .8 }
.bar { fill: #56b4e9 }
.tried { fill: #e3eef6 }
.chosen { fill: #0072b2 }
.reversed { fill: #fff }
)css";

}  // namespace fewdim::program
