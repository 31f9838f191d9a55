// Made by scripts/fit/run. Polynomials start at their lowest power. Errors are relative unless stated, and leave
// out the roundings of an evaluation.
#pragma once

namespace benchjit::math::fitted {

// 2^x on [0, 1]. Error: 2^-9.125.
inline constexpr float exp2_coarse[] = {0x1.007108p0, 0x1.50b5c4p-1, 0x1.594818p-2};

// The same. Error: 2^-13.5.
inline constexpr float exp2_medium[] = {0x1p0, 0x1.63e658p-1, 0x1.d23798p-3, 0x1.3baa9p-4};

// The same. Error: 2^-23.5.
inline constexpr float exp2_full[] = {0x1p0, 0x1.62e4bap-1, 0x1.ebdb6ap-3, 0x1.c91c1p-5, 0x1.277c1cp-7, 0x1.e9691p-10};

// The same. Error: 2^-28.75.
inline constexpr float exp2_fine[] = {0x1p0,         0x1.62e42cp-1,  0x1.ebfd3ap-3, 0x1.c68af6p-5,
                                      0x1.3cfd82p-7, 0x1.473738p-10, 0x1.c4458p-13};

// (2^x - 1) / x on [0, 1/32], by the error in 2^x. Error: 2^-23.75.
inline constexpr float exp2_step[] = {0x1.62e11ep-1, 0x1.f0f366p-3};

// (e^x - 1) / x within ln(2) / 64, by the error in e^x. Error: 2^-24.125.
inline constexpr float exp_step[] = {0x1.0000f6p0, 0x1.fffffep-2};

// e^x within ln(2) / 2. Error: 2^-28.125.
inline constexpr float exp_full[] = {0x1p0,         0x1p0,         0x1.fffffcp-2, 0x1.555492p-3,
                                     0x1.5558b4p-5, 0x1.12399ap-7, 0x1.6a48c8p-10};

// (e^x - 1) / x within ln(2) / 2. Error: 2^-11.125.
inline constexpr float expm1_coarse[] = {0x1.0002f4p0, 0x1.01ecaep-1, 0x1.55553p-3};

// The same. Error: 2^-16.
inline constexpr float expm1_medium[] = {0x1.fffe0ap-1, 0x1.00019ep-1, 0x1.5762ep-3, 0x1.555908p-5};

// The same. Error: 2^-26.
inline constexpr float expm1_full[] = {0x1p0,         0x1.fffffep-2, 0x1.5554b4p-3,
                                       0x1.5556f2p-5, 0x1.12256p-7,  0x1.6b9ca4p-10};

// 2^(k / 32).
inline constexpr float exp2_steps[] = {
    0x1p0,        0x1.059b0ep0, 0x1.0b5586p0, 0x1.11301ep0, 0x1.172b84p0, 0x1.1d4874p0, 0x1.2387a6p0, 0x1.29e9ep0,
    0x1.306fep0,  0x1.371a74p0, 0x1.3dea64p0, 0x1.44e086p0, 0x1.4bfdaep0, 0x1.5342b6p0, 0x1.5ab07ep0, 0x1.6247ecp0,
    0x1.6a09e6p0, 0x1.71f75ep0, 0x1.7a1148p0, 0x1.82589ap0, 0x1.8ace54p0, 0x1.93737cp0, 0x1.9c4918p0, 0x1.a5503cp0,
    0x1.ae89fap0, 0x1.b7f77p0,  0x1.c199bep0, 0x1.cb720ep0, 0x1.d5818ep0, 0x1.dfc974p0, 0x1.ea4afap0, 0x1.f50766p0};

// log(1 + x) / x for 1 + x within a factor of sqrt(2) of 1. Error: 2^-11.4375.
inline constexpr float log_coarse[] = {0x1.ffd96ep-1, -0x1.010c08p-1, 0x1.6ae3e2p-2, -0x1.d14766p-3};

// The same. Error: 2^-14.25.
inline constexpr float log_medium[] = {0x1.fffb92p-1, -0x1.ff7p-2, 0x1.58762ep-2, -0x1.1572cp-2, 0x1.69a41p-3};

// (log(1 + x) - x) / x^2 there. Error: 2^-24.25.
inline constexpr float log_full[] = {-0x1.fffffcp-2, 0x1.55561ep-2, -0x1.000528p-2, 0x1.99157p-3,
                                     -0x1.5339b6p-3, 0x1.2e8d14p-3, -0x1.25b8c2p-3, 0x1.79b628p-4};

// log(1 + x) / x within 1/62. Error: 2^-14.4375.
inline constexpr float log_step_medium[] = {0x1.0002dcp0, -0x1.00039ep-1};

// The same. Error: 2^-28.625.
inline constexpr float log_step_full[] = {0x1p0, -0x1p-1, 0x1.5560bp-2, -0x1.000882p-2};

// log(1 + x) / x on [0, 1]. Error: 2^-11.25.
inline constexpr float log1p_coarse[] = {0x1.ffcc8p-1, -0x1.f216aep-2, 0x1.041f96p-2, -0x1.3083fcp-4};

// The same. Error: 2^-14.0625.
inline constexpr float log1p_medium[] = {0x1.fff89p-1, -0x1.fce786p-2, 0x1.39a684p-2, -0x1.4268fp-3, 0x1.52b84cp-5};

// The same. Error: 2^-27.5.
inline constexpr float log1p_full[] = {0x1p0,          -0x1.ffffd2p-2, 0x1.554ddp-2,   -0x1.ff23e6p-3, 0x1.934b54p-3,
                                       -0x1.3a435ep-3, 0x1.b4ae0ap-4,  -0x1.d6b09cp-5, 0x1.4917f8p-6,  -0x1.af4a6p-9};

// About 1 / (1 + k / 31), and the logarithms of their reciprocals.
inline constexpr float log_inverses[] = {
    0x1p0,         0x1.f0012p-1,  0x1.e0fa72p-1, 0x1.d2d38ep-1, 0x1.c57e66p-1, 0x1.b8e4e4p-1, 0x1.acfa56p-1,
    0x1.a1b134p-1, 0x1.96fb9cp-1, 0x1.8cd01p-1,  0x1.832136p-1, 0x1.79e7a8p-1, 0x1.711f64p-1, 0x1.68bbb6p-1,
    0x1.60b614p-1, 0x1.590cbep-1, 0x1.51b6d8p-1, 0x1.4aaad4p-1, 0x1.43ed06p-1, 0x1.3d70b2p-1, 0x1.3739fap-1,
    0x1.313f3ep-1, 0x1.2b7c92p-1, 0x1.25edc8p-1, 0x1.2098cep-1, 0x1.1b7148p-1, 0x1.167608p-1, 0x1.11aa76p-1,
    0x1.0d06e8p-1, 0x1.08893p-1,  0x1.0434c4p-1, 0x1p-1};
inline constexpr float log_steps[] = {0,
                                      0x1.040344p-5,
                                      0x1.000296p-4,
                                      0x1.7a5608p-4,
                                      0x1.f10584p-4,
                                      0x1.32377ep-3,
                                      0x1.6a54a8p-3,
                                      0x1.a0ee76p-3,
                                      0x1.d6203p-3,
                                      0x1.04fa0ep-2,
                                      0x1.1e463ap-2,
                                      0x1.36f86cp-2,
                                      0x1.4f0c66p-2,
                                      0x1.66972p-2,
                                      0x1.7d9e7ep-2,
                                      0x1.941b72p-2,
                                      0x1.aa1c8ep-2,
                                      0x1.bfb47ap-2,
                                      0x1.d4cc2p-2,
                                      0x1.e9820ap-2,
                                      0x1.fdc046p-2,
                                      0x1.08cedcp-1,
                                      0x1.129002p-1,
                                      0x1.1c274p-1,
                                      0x1.2586c2p-1,
                                      0x1.2ec0e2p-1,
                                      0x1.37d4eep-1,
                                      0x1.40b9b2p-1,
                                      0x1.497a88p-1,
                                      0x1.521918p-1,
                                      0x1.5a8c28p-1,
                                      0x1.62e43p-1};

// tanh(x) / x in x^2, for x up to 3.75. Error: 2^-10.125.
inline constexpr float tanh_coarse[] = {0x1.ff8ddap-1,   -0x1.49e0aap-2, 0x1.b66198p-4,  -0x1.b50196p-6, 0x1.26c47p-8,
                                        -0x1.fedf18p-12, 0x1.0e1508p-15, -0x1.3bc37p-20, 0x1.3818f8p-26};

// (tanh(x) - x) / x^3 in x^2, for x up to 1. Error: 2^-27.625.
inline constexpr float tanh_small[] = {-0x1.555542p-2, 0x1.110cbp-3,  -0x1.b9751ap-5, 0x1.6072d2p-6,
                                       -0x1.058c3cp-7, 0x1.30f2cap-9, -0x1.7f3498p-12};

// erf(x) / x in x^2, for x up to 1. Error: 2^-24.125.
inline constexpr float erf_small[] = {0x1.20dd74p0,  -0x1.81262cp-2,  0x1.cdfc8ep-4,  -0x1.b4d20ap-6,
                                      0x1.3c27b6p-8, -0x1.f9b0b2p-12, -0x1.b9c224p-16};

// tanh(x) / x, in pieces centred on k / 7. Error: 2^-10.25.
inline constexpr float tanh_pieces_coarse[][32] = {
    {0x1.000de4p0,  0x1.017b4ap0,  0x1.061a3ap0,  0x1.0c654cp0,  0x1.12c69ep0,  0x1.17cb78p0,  0x1.1a757ap0,
     0x1.1a52bap0,  0x1.176bd6p0,  0x1.121998p0,  0x1.0add7cp0,  0x1.0241a4p0,  0x1.f18a8ep-1, 0x1.dda64ep-1,
     0x1.c97ddap-1, 0x1.b58d02p-1, 0x1.a22a56p-1, 0x1.8f8e9p-1,  0x1.7ddb92p-1, 0x1.6d226ap-1, 0x1.5d683p-1,
     0x1.4ea9c2p-1, 0x1.40dea8p-1, 0x1.33fb12p-1, 0x1.27f162p-1, 0x1.1cb328p-1, 0x1.1231dap-1, 0x1.085f46p-1,
     0x1.fe5bc2p-2, 0x1.ed21d2p-2, 0x1.dcf9p-2,   0x1.cdcb6p-2},
    {-0x1.856022p-6, -0x1.7e97f2p-4, -0x1.6cbdap-3,  -0x1.fa834cp-3, -0x1.309ee8p-2, -0x1.5017f4p-2, -0x1.5dd434p-2,
     -0x1.5d5d84p-2, -0x1.529b4ap-2, -0x1.411fb4p-2, -0x1.2bd3ap-2,  -0x1.14e23ap-2, -0x1.fb966ap-3, -0x1.cf0878p-3,
     -0x1.a538b2p-3, -0x1.7eb5cep-3, -0x1.5baf76p-3, -0x1.3c19eap-3, -0x1.1fc6d6p-3, -0x1.0675e4p-3, -0x1.dfbedcp-4,
     -0x1.b7761ap-4, -0x1.9386fcp-4, -0x1.73711ap-4, -0x1.56c02ap-4, -0x1.3d0c34p-4, -0x1.25f94cp-4, -0x1.1136a2p-4,
     -0x1.fcfb1ap-5, -0x1.db20bap-5, -0x1.bc72bap-5, -0x1.a0938ep-5},
};

// tanh(x) / x, in pieces centred on k / 6. Error: 2^-15.25.
inline constexpr float tanh_pieces_medium[][32] = {
    {0x1.000006p0,  0x1.001074p0,  0x1.010bb2p0,  0x1.04891ep0,  0x1.0b6e2ep0,  0x1.151d5cp0,  0x1.1fcc9ep0,
     0x1.296dd8p0,  0x1.306dd8p0,  0x1.33feccp0,  0x1.340568p0,  0x1.30de98p0,  0x1.2b22e8p0,  0x1.2379fp0,
     0x1.1a7fdcp0,  0x1.10b8e4p0,  0x1.068ddap0,  0x1.f89b5ap-1, 0x1.e46232p-1, 0x1.d0bde2p-1, 0x1.bde066p-1,
     0x1.abe71p-1,  0x1.9ae02cp-1, 0x1.8acf7ap-1, 0x1.7bb18p-1,  0x1.6d7e12p-1, 0x1.602a1ap-1, 0x1.53a8e4p-1,
     0x1.47ed0cp-1, 0x1.3ce916p-1, 0x1.328fd2p-1, 0x1.28d4a2p-1},
    {-0x1.254ab8p-14, -0x1.3241dcp-8, -0x1.18f9ecp-5, -0x1.965b68p-4, -0x1.882e64p-3, -0x1.2ba4a6p-2, -0x1.89445cp-2,
     -0x1.d0bfe2p-2,  -0x1.fdd9d6p-2, -0x1.091a78p-1, -0x1.093d76p-1, -0x1.021442p-1, -0x1.ec463cp-2, -0x1.cee13cp-2,
     -0x1.aef762p-2,  -0x1.8e988p-2,  -0x1.6f1922p-2, -0x1.514456p-2, -0x1.358552p-2, -0x1.1c0752p-2, -0x1.04cccap-2,
     -0x1.df7f3p-3,   -0x1.b977bap-3, -0x1.972e88p-3, -0x1.784aeep-3, -0x1.5c75e8p-3, -0x1.435d32p-3, -0x1.2cb4e8p-3,
     -0x1.18383ep-3,  -0x1.05a978p-3, -0x1.e9a34p-4,  -0x1.cb002p-4},
    {-0x1.53a46cp-2, -0x1.3e2dfcp-2, -0x1.031ab8p-2, -0x1.6775d2p-3, -0x1.8a8f9cp-4, -0x1.d5d966p-6, 0x1.5f148ap-6,
     0x1.b8f93p-5,   0x1.25288p-4,   0x1.42360ap-4,  0x1.42bcb8p-4,  0x1.3276c6p-4,  0x1.1995e4p-4,  0x1.fac3b4p-5,
     0x1.c207dp-5,   0x1.8c7042p-5,  0x1.5ba656p-5,  0x1.303d4ep-5,  0x1.0a2b5ep-5,  0x1.d22a26p-6,  0x1.98f574p-6,
     0x1.67a4ecp-6,  0x1.3d2c7ep-6,  0x1.189618p-6,  0x1.f20ddp-7,   0x1.bb811ap-7,  0x1.8c3f08p-7,  0x1.633126p-7,
     0x1.3f6bccp-7,  0x1.2027fep-7,  0x1.04be08p-7,  0x1.d94158p-8},
};

// tanh(centre + x), in pieces by the leading bits of 3.25 (centre + x) + 2. Error: 2^-24.375.
inline constexpr float tanh_pieces_full[][32] = {
    {0,
     0x1.d6879p-4,
     0x1.850ff2p-3,
     0x1.0d3818p-2,
     0x1.54f39p-2,
     0x1.991ba6p-2,
     0x1.d9354ap-2,
     0x1.0a753cp-1,
     0x1.32eccp-1,
     0x1.60cbcep-1,
     0x1.85efb2p-1,
     0x1.a35748p-1,
     0x1.ba35b8p-1,
     0x1.cbc03cp-1,
     0x1.d91038p-1,
     0x1.e315b8p-1,
     0x1.ed9506p-1,
     0x1.f5f6a2p-1,
     0x1.fa8d26p-1,
     0x1.fd0c54p-1,
     0x1.fe6712p-1,
     0x1.ff22d8p-1,
     0x1.ff886ep-1,
     0x1.ffbf5ep-1,
     0x1.ffe652p-1,
     0x1.fff88p-1,
     0x1.fffddp-1,
     0x1.ffff5cp-1,
     0x1.ffffdp-1,
     0x1.fffff2p-1,
     0x1.fffffcp-1,
     0x1.fffffep-1},
    {0x1p0,          0x1.f93e52p-1,  0x1.ed85b4p-1,  0x1.dc9c2p-1,   0x1.c73d04p-1, 0x1.ae46d4p-1,  0x1.92a942p-1,
     0x1.755414p-1,  0x1.4802aap-1,  0x1.0ce788p-1,  0x1.ae0dccp-2,  0x1.51193ep-2, 0x1.04227cp-2,  0x1.8caa32p-3,
     0x1.2ba62p-3,   0x1.c1942p-4,   0x1.2161eep-4,  0x1.3e048ep-5,  0x1.5adadcp-6, 0x1.78be2p-7,   0x1.984b72p-8,
     0x1.b9f258p-9,  0x1.de0db2p-10, 0x1.0276cap-10, 0x1.9ad434p-12, 0x1.e011ep-14, 0x1.1869ecp-15, 0x1.47a07ap-17,
     0x1.7ec7c2p-19, 0x1.bf2c8p-21,  0x1.050e9ep-22, 0x1.36b5a8p-24},
    {0x1.72a4ccp-17,  -0x1.d05118p-4,  -0x1.7704cp-3,   -0x1.f5388ap-3,  -0x1.2f24dcp-2,  -0x1.57ce84p-2,
     -0x1.742662p-2,  -0x1.8494ccp-2,  -0x1.8942a4p-2,  -0x1.72949cp-2,  -0x1.4786b4p-2,  -0x1.14175p-2,
     -0x1.c15b14p-3,  -0x1.64317ep-3,  -0x1.14dc6ep-3,  -0x1.a830aap-4,  -0x1.16fa2ap-4,  -0x1.37c998p-5,
     -0x1.57326cp-6,  -0x1.7699f8p-7,  -0x1.975a3ap-8,  -0x1.ba085ep-9,  -0x1.dc309cp-10, -0x1.01dedp-10,
     -0x1.9b3474p-12, -0x1.e26a58p-14, -0x1.2a8946p-15, -0x1.38b548p-17, -0x1.4b537ep-19, -0x1.9d11d8p-21,
     -0x1.e14424p-22, 0x1.06f9c2p-19},
    {-0x1.563a26p-2, -0x1.434a36p-2, -0x1.2542c2p-2, -0x1.f768f6p-3, -0x1.950b12p-3, -0x1.2af3f4p-3, -0x1.82127cp-4,
     -0x1.75937cp-5, 0x1.09d01ep-6,  0x1.2e86eap-4,  0x1.a6fep-4,    0x1.c63668p-4,  0x1.acfa4p-4,   0x1.772796p-4,
     0x1.37df54p-4,  0x1.f4f59p-5,   0x1.5a1838p-5,  0x1.9121aep-6,  0x1.c1b7cp-7,   0x1.f00a64p-8,  0x1.0e8168p-8,
     0x1.25cf32p-9,  0x1.3ead0ap-10, 0x1.591742p-11, 0x1.16c914p-12, 0x1.44a6ecp-14, 0x1.7a9524p-16, 0x1.b9638cp-18,
     0x1.015136p-19, 0x1.2d04f2p-21, 0x1.660f5ep-23, 0x1.610512p-26},
    {0x1.4172a2p-6,   0x1.2da55cp-4,   0x1.d61964p-4,  0x1.2b752p-3,    0x1.45f88p-3,    0x1.5b211p-3,
     0x1.4c81b4p-3,   0x1.3548d2p-3,   0x1.e36e7p-4,   0x1.1d32a8p-4,   0x1.c832ccp-6,   -0x1.20b9bap-10,
     -0x1.17e26p-6,   -0x1.845112p-6,  -0x1.9ddc6ep-6, -0x1.7a96dp-6,   -0x1.251066p-6,  -0x1.702f3cp-7,
     -0x1.aa74d6p-8,  -0x1.e10568p-9,  -0x1.e7915p-10, -0x1.cb786ap-11, -0x1.ada3b8p-11, -0x1.9e9ce6p-12,
     -0x1.0fefc2p-13, -0x1.1b8146p-15, 0x1.6ec5e4p-17, -0x1.05dbb4p-17, -0x1.4c15a6p-18, -0x1.f61a6p-21,
     0x1.178014p-19,  -0x1.676fc8p-16},
};
inline constexpr float tanh_centres[] = {0,
                                         0x1.d89da8p-4,
                                         0x1.89d8bep-3,
                                         0x1.13b156p-2,
                                         0x1.627636p-2,
                                         0x1.b13b1ep-2,
                                         0x1.000008p-1,
                                         0x1.27628p-1,
                                         0x1.62762ap-1,
                                         0x1.b13b1ap-1,
                                         0x1.000008p0,
                                         0x1.2762acp0,
                                         0x1.4ec51ep0,
                                         0x1.762764p0,
                                         0x1.9d89ep0,
                                         0x1.c4ec52p0,
                                         0x1p1,
                                         0x1.276276p1,
                                         0x1.4ec4ecp1,
                                         0x1.762762p1,
                                         0x1.9d89d8p1,
                                         0x1.c4ec4ep1,
                                         0x1.ec4ec4p1,
                                         0x1.09d89ep2,
                                         0x1.276276p2,
                                         0x1.4ec4ecp2,
                                         0x1.762762p2,
                                         0x1.9d89d8p2,
                                         0x1.c4ec4ep2,
                                         0x1.ec4ec4p2,
                                         0x1.09d89ep3,
                                         0x1.1d89d8p3};

// log2(2 Phi(-x)). The error is absolute. Error: 2^-8.375.
inline constexpr float normal_tail_coarse[] = {-0x1.889fdp-9, -0x1.20136ap0,   -0x1.fb4dc4p-2, -0x1.153992p-5,
                                               0x1.986194p-9, -0x1.43f036p-13, 0x1.a49416p-19};

// The same plus x^2 / (2 ln(2)), in x / (x + 4). The error is over 1 + x^2 / 2. Error: 2^-18.125.
inline constexpr float normal_tail_full[] = {-0x1.26a69ap2, -0x1.bcfaeap-2, 0x1.a2c3e6p-1, -0x1.a0f858p1,
                                             0x1.5babfap3,  -0x1.9ff82ap4,  0x1.d15c84p4,  -0x1.b6522ap3};

// The first again, in pieces by the leading bits of x + 1. The error is over 1 + x^2 / 2. Error: 2^-23.375.
inline constexpr float normal_tail_pieces[][32] = {
    {-0x1.c3da56p-27, -0x1.f905eap-18, -0x1.01aa06p-14, -0x1.eb151p-13, -0x1.468c96p-11, -0x1.5f0cdep-10,
     -0x1.47a33ep-9,  -0x1.1468bcp-8,  -0x1.059954p-7,  -0x1.041d3ep-6, -0x1.c01b6ep-6,  -0x1.5ccbcap-5,
     -0x1.f7d61p-5,   -0x1.57afb4p-4,  -0x1.c05fp-4,    -0x1.1a34f2p-3, -0x1.7879ap-3,   -0x1.026b8ep-2,
     -0x1.4d47e8p-2,  -0x1.9aaaacp-2,  -0x1.e8fbfap-2,  -0x1.1b8d0ap-1, -0x1.421f0cp-1,  -0x1.67f21cp-1,
     -0x1.9e08dcp-1,  -0x1.e3e3ap-1,   -0x1.12ba66p0,   -0x1.31713cp0,  -0x1.4e39fep0,   -0x1.693dap0,
     -0x1.82a508p0,   -0x1.9a96a2p0},
    {-0x1.26ae8ap0,  -0x1.26a396p0,  -0x1.267ap0,    -0x1.26202cp0,  -0x1.2587f8p0,  -0x1.24a72cp0,  -0x1.23776p0,
     -0x1.21f5aep0,  -0x1.1f2494p0,  -0x1.1a4beap0,  -0x1.146bdcp0,  -0x1.0dbc68p0,  -0x1.0676dep0,  -0x1.fd9fc6p-1,
     -0x1.ede936p-1, -0x1.de139ep-1, -0x1.c6e032p-1, -0x1.a8ba66p-1, -0x1.8c9914p-1, -0x1.72c19ep-1, -0x1.5b3952p-1,
     -0x1.45e3b4p-1, -0x1.3294a2p-1, -0x1.211aa6p-1, -0x1.0a367p-1,  -0x1.dfde9p-2,  -0x1.b40b98p-2, -0x1.8f1bf8p-2,
     -0x1.6fa6ccp-2, -0x1.54988p-2,  -0x1.3d1d6p-2,  -0x1.28915ap-2},
    {-0x1.d66208p-2, -0x1.d7b2f8p-2, -0x1.da464p-2,  -0x1.de00fep-2, -0x1.e2c0bep-2, -0x1.e85e6cp-2, -0x1.eeb244p-2,
     -0x1.f5957p-2,  -0x1.004906p-1, -0x1.080c32p-1, -0x1.0fe414p-1, -0x1.178a7ep-1, -0x1.1ed25p-1,  -0x1.25a1a4p-1,
     -0x1.2bec68p-1, -0x1.31afeap-1, -0x1.394e08p-1, -0x1.41f218p-1, -0x1.48ff46p-1, -0x1.4ec0c8p-1, -0x1.53780cp-1,
     -0x1.575accp-1, -0x1.5a93e4p-1, -0x1.5d451ep-1, -0x1.60802ep-1, -0x1.63cc44p-1, -0x1.663d7ap-1, -0x1.681778p-1,
     -0x1.69864ep-1, -0x1.6aa76ep-1, -0x1.6b8efep-1, -0x1.6c4b1cp-1},
    {-0x1.9f52dep-5,  -0x1.833446p-5,  -0x1.67b406p-5,  -0x1.4d27cp-5,   -0x1.33ccd4p-5,  -0x1.1bd0dcp-5,
     -0x1.054c2ep-5,  -0x1.e09458p-6,  -0x1.a75f1ep-6,  -0x1.64f384p-6,  -0x1.2d0b0ap-6,  -0x1.fca19ep-7,
     -0x1.aed378p-7,  -0x1.6e2692p-7,  -0x1.3860c4p-7,  -0x1.0b9b04p-7,  -0x1.ac6f6p-8,   -0x1.42acfep-8,
     -0x1.ee6adap-9,  -0x1.80f5ap-9,   -0x1.3047eap-9,  -0x1.e7bbf6p-10, -0x1.8be458p-10, -0x1.45170ep-10,
     -0x1.ee7afcp-11, -0x1.612ce4p-11, -0x1.043732p-11, -0x1.89a842p-12, -0x1.30820ap-12, -0x1.e03e22p-13,
     -0x1.81119ap-13, -0x1.394a54p-13},
};

// gelu_erf is least at -root.
inline constexpr double gelu_root = 0x1.80ead197f00b4p-1;

// log2(2 gelu_erf'(-x) / (1 - x / root)). The error is absolute. Error: 2^-8.3125.
inline constexpr float gelu_slope_coarse[] = {-0x1.8ad7cep-9, -0x1.69748ep-2,  -0x1.390918p-1, -0x1.4d346cp-6,
                                              0x1.14de28p-9,  -0x1.d9d44cp-14, 0x1.43c2f6p-19};

// The same plus x^2 / (2 ln(2)), in x / (x + 4). The error is over 1 + x^2 / 2. Error: 2^-23.125.
inline constexpr float gelu_slope_full[] = {-0x1.88645p0,  0x1.09da42p0,  0x1.966abap-4, -0x1.3bf36cp-1,
                                            0x1.486b28p-3, 0x1.100604p-2, -0x1.3a64bap-3};

// The first again, in pieces by the leading bits of x + 1. The error is over 1 + x^2 / 2. Error: 2^-23.375.
inline constexpr float gelu_slope_pieces[][32] = {
    {-0x1.cb04a6p-26, -0x1.d963a6p-17, -0x1.bc6888p-14, -0x1.879182p-12, -0x1.e3d6a8p-11, -0x1.e57a68p-10,
     -0x1.a8b3dap-9,  -0x1.512abcp-8,  -0x1.254feap-7,  -0x1.07977ap-6,  -0x1.9f0c76p-6,  -0x1.2a281cp-5,
     -0x1.90d146p-5,  -0x1.004b2p-4,   -0x1.3b62bap-4,  -0x1.7883e8p-4,  -0x1.d43b5ap-4,  -0x1.28488ep-3,
     -0x1.647d34p-3,  -0x1.9dac6ep-3,  -0x1.d3595ep-3,  -0x1.02b026p-2,  -0x1.19e892p-2,  -0x1.2f6becp-2,
     -0x1.4c389ap-2,  -0x1.6e8fbep-2,  -0x1.8c27ecp-2,  -0x1.a5d25ap-2,  -0x1.bc3b84p-2,  -0x1.cfef2ep-2,
     -0x1.e15e0ep-2,  -0x1.f0e334p-2},
    {-0x1.886372p-2, -0x1.8810c2p-2, -0x1.86f43ap-2, -0x1.84c662p-2, -0x1.81683ep-2, -0x1.7cd852p-2, -0x1.77291ep-2,
     -0x1.70795cp-2, -0x1.65116ap-2, -0x1.5380d2p-2, -0x1.408a9ap-2, -0x1.2d170ap-2, -0x1.19d012p-2, -0x1.0728bcp-2,
     -0x1.ead18ap-3, -0x1.c96fd8p-3, -0x1.9c4088p-3, -0x1.66c72cp-3, -0x1.397d64p-3, -0x1.13454ep-3, -0x1.e5fdd8p-4,
     -0x1.af5084p-4, -0x1.80cc48p-4, -0x1.59064ap-4, -0x1.283d6ep-4, -0x1.e90a16p-5, -0x1.99dc06p-5, -0x1.5c17b4p-5,
     -0x1.2b1558p-5, -0x1.039a26p-5, -0x1.c6ba02p-6, -0x1.916fa4p-6},
    {-0x1.1f2c12p-1, -0x1.206c96p-1, -0x1.22a2c6p-1, -0x1.2589e6p-1, -0x1.28e844p-1, -0x1.2c8f3cp-1, -0x1.305a28p-1,
     -0x1.342d24p-1, -0x1.39beeep-1, -0x1.40cb1ap-1, -0x1.47219ap-1, -0x1.4cb3c2p-1, -0x1.51882p-1,  -0x1.55af4ep-1,
     -0x1.593d9ep-1, -0x1.5c47a8p-1, -0x1.5ffdf8p-1, -0x1.63d41p-1,  -0x1.66ab4cp-1, -0x1.68cc82p-1, -0x1.6a6ab2p-1,
     -0x1.6ba984p-1, -0x1.6ca216p-1, -0x1.6d6638p-1, -0x1.6e42aep-1, -0x1.6f128ap-1, -0x1.6f9fd6p-1, -0x1.7002fap-1,
     -0x1.704a74p-1, -0x1.707f38p-1, -0x1.70a6f8p-1, -0x1.70c57ap-1},
    {-0x1.a50ee2p-5,  -0x1.6f1a1ep-5,  -0x1.3faa2cp-5,  -0x1.163994p-5,  -0x1.e46124p-6,  -0x1.a5e6eep-6,
     -0x1.6fdb16p-6,  -0x1.412862p-6,  -0x1.07117ap-6,  -0x1.954974p-7,  -0x1.3acbecp-7,  -0x1.ed539ep-8,
     -0x1.86026ap-8,  -0x1.371126p-8,  -0x1.f48158p-9,  -0x1.960648p-9,  -0x1.2dde1ep-9,  -0x1.9fb1p-10,
     -0x1.25f7e8p-10, -0x1.a9d1cap-11, -0x1.3b099p-11,  -0x1.db1aeap-12, -0x1.6c6166p-12, -0x1.1bc394p-12,
     -0x1.9168fep-13, -0x1.06178ep-13, -0x1.64024cp-14, -0x1.f3c148p-15, -0x1.68b676p-15, -0x1.0aa69ep-15,
     -0x1.9297c4p-16, -0x1.35697cp-16},
};

}  // namespace benchjit::math::fitted
