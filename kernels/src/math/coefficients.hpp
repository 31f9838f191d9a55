// Made by scripts/fit/run. Polynomials start at their lowest power. Errors are relative unless stated, and leave
// out the roundings of an evaluation.
#pragma once

namespace benchjit::math::fitted {

// 2^x on [0, 1]. Error: 2^-9.125.
inline constexpr float exp2_coarse[] = {0x1.007106p0, 0x1.50b604p-1, 0x1.5947bp-2};

// The same. Error: 2^-13.5.
inline constexpr float exp2_medium[] = {0x1p0, 0x1.63e658p-1, 0x1.d23794p-3, 0x1.3baa98p-4};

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
inline constexpr float expm1_medium[] = {0x1.fffe0ap-1, 0x1.0001a6p-1, 0x1.576312p-3, 0x1.555528p-5};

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
inline constexpr float log_coarse[] = {0x1.ffd97p-1, -0x1.010be8p-1, 0x1.6ae426p-2, -0x1.d14baap-3};

// The same. Error: 2^-14.25.
inline constexpr float log_medium[] = {0x1.fffb92p-1, -0x1.ff700ep-2, 0x1.58766p-2, -0x1.157222p-2, 0x1.69a032p-3};

// (log(1 + x) - x) / x^2 there. Error: 2^-24.25.
inline constexpr float log_full[] = {-0x1.fffffcp-2, 0x1.55561ep-2, -0x1.000528p-2, 0x1.99156ep-3,
                                     -0x1.5339b4p-3, 0x1.2e8d2cp-3, -0x1.25b8ep-3,  0x1.79b5fp-4};

// log(1 + x) / x within 1/62. Error: 2^-14.4375.
inline constexpr float log_step_medium[] = {0x1.0002dcp0, -0x1.00039ep-1};

// The same. Error: 2^-28.625.
inline constexpr float log_step_full[] = {0x1p0, -0x1p-1, 0x1.5560bp-2, -0x1.000882p-2};

// log(1 + x) / x on [0, 1]. Error: 2^-11.3125.
inline constexpr float log1p_coarse[] = {0x1.ffcc8p-1, -0x1.f216aep-2, 0x1.041fc8p-2, -0x1.3084a4p-4};

// The same. Error: 2^-14.0625.
inline constexpr float log1p_medium[] = {0x1.fff892p-1, -0x1.fce7e2p-2, 0x1.39a76ep-2, -0x1.426a78p-3, 0x1.52b9d6p-5};

// The same. Error: 2^-27.375.
inline constexpr float log1p_full[] = {0x1p0,          -0x1.ffffd2p-2, 0x1.554ddp-2,   -0x1.ff23e6p-3, 0x1.934b54p-3,
                                       -0x1.3a435ep-3, 0x1.b4ae08p-4,  -0x1.d6b08cp-5, 0x1.4917cep-6,  -0x1.af49cep-9};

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
inline constexpr float tanh_coarse[] = {0x1.ff8ddap-1,   -0x1.49e0aap-2, 0x1.b661b6p-4,   -0x1.b501fcp-6, 0x1.26c4dcp-8,
                                        -0x1.fedfdcp-12, 0x1.0e155p-15,  -0x1.3bc378p-20, 0x1.381894p-26};

// (tanh(x) - x) / x^3 in x^2, for x up to ln(2) / 4. Error: 2^-32.
inline constexpr float tanh_small[] = {-0x1.55554ep-2, 0x1.110556p-3, -0x1.afadd8p-5};

// erf(x) / x in x^2, for x up to 1. Error: 2^-24.125.
inline constexpr float erf_small[] = {0x1.20dd74p0,  -0x1.81262cp-2,  0x1.cdfc8ep-4,  -0x1.b4d20ap-6,
                                      0x1.3c27b8p-8, -0x1.f9b0ccp-12, -0x1.b9c2aep-16};

// tanh(x) / x, in pieces centred on k / 7. Error: 2^-10.25.
inline constexpr float tanh_pieces_coarse[][32] = {
    {0x1.000de4p0,  0x1.017b4ap0,  0x1.061a3ap0,  0x1.0c654cp0,  0x1.12c69cp0,  0x1.17cb76p0,  0x1.1a757ap0,
     0x1.1a52bap0,  0x1.176bd6p0,  0x1.121998p0,  0x1.0add7cp0,  0x1.0241a4p0,  0x1.f18a8ep-1, 0x1.dda64ep-1,
     0x1.c97ddap-1, 0x1.b58d02p-1, 0x1.a22a56p-1, 0x1.8f8e9p-1,  0x1.7ddb92p-1, 0x1.6d226ap-1, 0x1.5d683p-1,
     0x1.4ea9c2p-1, 0x1.40dea8p-1, 0x1.33fb12p-1, 0x1.27f162p-1, 0x1.1cb328p-1, 0x1.1231dap-1, 0x1.085f46p-1,
     0x1.fe5bc2p-2, 0x1.ed21d2p-2, 0x1.dcf9p-2,   0x1.cdcb6p-2},
    {-0x1.856022p-6, -0x1.7e97f2p-4, -0x1.6cbdap-3,  -0x1.fa834cp-3, -0x1.309ed8p-2, -0x1.5017e8p-2, -0x1.5dd434p-2,
     -0x1.5d5d84p-2, -0x1.529b4ap-2, -0x1.411fb4p-2, -0x1.2bd3ap-2,  -0x1.14e23ap-2, -0x1.fb966ap-3, -0x1.cf0878p-3,
     -0x1.a538b2p-3, -0x1.7eb5cep-3, -0x1.5baf76p-3, -0x1.3c19eap-3, -0x1.1fc6d6p-3, -0x1.0675e4p-3, -0x1.dfbedcp-4,
     -0x1.b7761ap-4, -0x1.9386fcp-4, -0x1.73711ap-4, -0x1.56c02ap-4, -0x1.3d0c34p-4, -0x1.25f94cp-4, -0x1.1136a2p-4,
     -0x1.fcfb1ap-5, -0x1.db20bap-5, -0x1.bc72bap-5, -0x1.a0938ep-5},
};

// tanh(x) / x, in pieces centred on k / 6. Error: 2^-15.25.
inline constexpr float tanh_pieces_medium[][32] = {
    {0x1.000006p0,  0x1.001074p0,  0x1.010bb2p0,  0x1.04891ep0,  0x1.0b6e2cp0,  0x1.151d5ap0,  0x1.1fcc9cp0,
     0x1.296dd8p0,  0x1.306dd8p0,  0x1.33feccp0,  0x1.34056cp0,  0x1.30de9ap0,  0x1.2b22eap0,  0x1.2379f2p0,
     0x1.1a7fdep0,  0x1.10b8e6p0,  0x1.068ddcp0,  0x1.f89b5ep-1, 0x1.e46234p-1, 0x1.d0bde4p-1, 0x1.bde06ap-1,
     0x1.abe712p-1, 0x1.9ae02ep-1, 0x1.8acf7cp-1, 0x1.7bb182p-1, 0x1.6d7e14p-1, 0x1.602a1ap-1, 0x1.53a8e6p-1,
     0x1.47ed0ep-1, 0x1.3ce918p-1, 0x1.328fd2p-1, 0x1.28d4a4p-1},
    {-0x1.254ab8p-14, -0x1.324234p-8, -0x1.18f9ecp-5, -0x1.965b7p-4,  -0x1.882e36p-3, -0x1.2ba494p-2, -0x1.89444cp-2,
     -0x1.d0bfe2p-2,  -0x1.fdd9d6p-2, -0x1.091a78p-1, -0x1.093d8p-1,  -0x1.021446p-1, -0x1.ec4644p-2, -0x1.cee142p-2,
     -0x1.aef768p-2,  -0x1.8e9888p-2, -0x1.6f1928p-2, -0x1.51445cp-2, -0x1.358554p-2, -0x1.1c0754p-2, -0x1.04ccdp-2,
     -0x1.df7f34p-3,  -0x1.b977cp-3,  -0x1.972e8cp-3, -0x1.784af2p-3, -0x1.5c75ecp-3, -0x1.435d32p-3, -0x1.2cb4ecp-3,
     -0x1.183842p-3,  -0x1.05a97cp-3, -0x1.e9a34p-4,  -0x1.cb0026p-4},
    {-0x1.53a46cp-2, -0x1.3e2df6p-2, -0x1.031ab8p-2, -0x1.6775cap-3, -0x1.8a8fdep-4, -0x1.d5da06p-6, 0x1.5f140ap-6,
     0x1.b8f93p-5,   0x1.25288p-4,   0x1.42360ap-4,  0x1.42bcd2p-4,  0x1.3276cep-4,  0x1.1995ecp-4,  0x1.fac3bcp-5,
     0x1.c207d8p-5,  0x1.8c7052p-5,  0x1.5ba66p-5,   0x1.303d56p-5,  0x1.0a2b5ep-5,  0x1.d22a2ap-6,  0x1.98f586p-6,
     0x1.67a4fp-6,   0x1.3d2c86p-6,  0x1.18961cp-6,  0x1.f20dd8p-7,  0x1.bb8122p-7,  0x1.8c3f08p-7,  0x1.63312ep-7,
     0x1.3f6bd4p-7,  0x1.202806p-7,  0x1.04be08p-7,  0x1.d9416p-8},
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
    {0x1p0,          0x1.f93e52p-1,  0x1.ed85b4p-1,  0x1.dc9c2p-1,   0x1.c73d04p-1,  0x1.ae46d4p-1,  0x1.92a942p-1,
     0x1.755414p-1,  0x1.4802aap-1,  0x1.0ce788p-1,  0x1.ae0dccp-2,  0x1.51193ep-2,  0x1.04227cp-2,  0x1.8caa32p-3,
     0x1.2ba62p-3,   0x1.c1942p-4,   0x1.2161eep-4,  0x1.3e048ep-5,  0x1.5adadcp-6,  0x1.78be2p-7,   0x1.984b6p-8,
     0x1.b9f214p-9,  0x1.de0e76p-10, 0x1.027704p-10, 0x1.9ad434p-12, 0x1.e011a4p-14, 0x1.187ac8p-15, 0x1.47936ep-17,
     0x1.7e9a36p-19, 0x1.bf0ec8p-21, 0x1.05d274p-22, 0x1.185ef8p-24},
    {0x1.72a7fcp-17,  -0x1.d05118p-4,  -0x1.7704cp-3,   -0x1.f5388ap-3,  -0x1.2f24dcp-2,  -0x1.57ce84p-2,
     -0x1.742662p-2,  -0x1.8494ccp-2,  -0x1.8942a4p-2,  -0x1.72949cp-2,  -0x1.4786b6p-2,  -0x1.14175p-2,
     -0x1.c15b14p-3,  -0x1.64317ep-3,  -0x1.14dc6ep-3,  -0x1.a830aap-4,  -0x1.16fa2ap-4,  -0x1.37c998p-5,
     -0x1.57326ep-6,  -0x1.7699fap-7,  -0x1.975adap-8,  -0x1.ba0a58p-9,  -0x1.dc35fap-10, -0x1.01e08p-10,
     -0x1.9b3476p-12, -0x1.e26b62p-14, -0x1.2a50e2p-15, -0x1.3888d6p-17, -0x1.4abce2p-19, -0x1.9cae7p-21,
     -0x1.dede1ap-22, 0x1.0525f4p-19},
    {-0x1.563a26p-2, -0x1.434a36p-2, -0x1.2542c2p-2, -0x1.f768f6p-3, -0x1.950b3ap-3, -0x1.2af3f4p-3, -0x1.82127cp-4,
     -0x1.75937cp-5, 0x1.09d01ep-6,  0x1.2e86eap-4,  0x1.a6fe02p-4,  0x1.c63668p-4,  0x1.acfa42p-4,  0x1.772798p-4,
     0x1.37df52p-4,  0x1.f4f592p-5,  0x1.5a1838p-5,  0x1.9121aep-6,  0x1.c1b7c6p-7,  0x1.f00a6ep-8,  0x1.0e851ep-8,
     0x1.25e09ap-9,  0x1.3e7512p-10, 0x1.58f9dp-11,  0x1.16c90ep-12, 0x1.44aba4p-14, 0x1.77f0d8p-16, 0x1.bb6f38p-18,
     0x1.05085ap-19, 0x1.2f6852p-21, 0x1.46103ep-23, 0x1.6a366cp-23},
    {0x1.417254p-6,   0x1.2da55cp-4,   0x1.d61964p-4,   0x1.2b752p-3,    0x1.45fcdcp-3,   0x1.5b211p-3,
     0x1.4c81b4p-3,   0x1.3548d2p-3,   0x1.e36e7p-4,    0x1.1d32a8p-4,   0x1.c847ecp-6,   -0x1.20b9bap-10,
     -0x1.17e2c4p-6,  -0x1.845112p-6,  -0x1.9ddc36p-6,  -0x1.7a96acp-6,  -0x1.251066p-6,  -0x1.702f3cp-7,
     -0x1.aa7384p-8,  -0x1.e10416p-9,  -0x1.e712c4p-10, -0x1.c98abp-11,  -0x1.aaadf2p-11, -0x1.9cfa8p-12,
     -0x1.0fef98p-13, -0x1.1b5b86p-15, 0x1.5d5a24p-17,  -0x1.09457ap-17, -0x1.522dc6p-18, -0x1.fdfc66p-21,
     0x1.11253ep-19,  -0x1.6294d6p-16},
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

// log2(2 Phi(-x)). The error is absolute. Error: 2^-10.125.
inline constexpr float normal_tail_coarse[] = {-0x1.c5c46ep-11, -0x1.24664ep0,   -0x1.e5626p-2,  -0x1.673dcep-5,
                                               0x1.5cb29p-8,    -0x1.a54b18p-12, 0x1.19fdeep-16, -0x1.3d8c86p-22};

// The same plus x^2 / (2 ln(2)), in x / (x + 8). The error is over 1 + x^2 / 2. Error: 2^-24.375.
inline constexpr float normal_tail_full[] = {-0x1.26aeacp3, 0x1.e43cbep2,  -0x1.3ca64cp1, -0x1.6d4d2p3, 0x1.a6cf9cp3,
                                             0x1.cd5fd8p3,  -0x1.ba13a4p5, 0x1.d1ed1p5,   -0x1.77ceeap4};

// The first again, in pieces by the leading bits of 2.095 x + 2. The error is over 1 + x^2 / 2. Error: 2^-23.375.
inline constexpr float normal_tail_pieces[][32] = {
    {-0x1.776bc2p-27, -0x1.a3e27ap-18, -0x1.ad2c88p-15, -0x1.99ec52p-13, -0x1.1155f8p-11, -0x1.26c212p-10,
     -0x1.1405fep-9,  -0x1.d35faep-9,  -0x1.bcc4cap-8,  -0x1.bd88a6p-7,  -0x1.82978p-6,   -0x1.2f0e84p-5,
     -0x1.b8bcd6p-5,  -0x1.2e921cp-4,  -0x1.8d1a44p-4,  -0x1.f6ad52p-4,  -0x1.51da8ep-3,  -0x1.d3fe5ap-3,
     -0x1.301d9ap-2,  -0x1.7938e4p-2,  -0x1.c3bdf2p-2,  -0x1.0742cp-1,   -0x1.2c5f2p-1,   -0x1.50ec28p-1,
     -0x1.856ddcp-1,  -0x1.c99202p-1,  -0x1.04e83ep0,   -0x1.231aa2p0,   -0x1.3f7a68p0,   -0x1.5a29bep0,
     -0x1.734cap0,    -0x1.f4p9},
    {-0x1.26ae9p0,   -0x1.26a508p0,  -0x1.2680cp0,   -0x1.263224p0,
     -0x1.25ac7cp0,  -0x1.24e63ep0,  -0x1.23d922p0,  -0x1.2281d6p0,
     -0x1.1ffbd6p0,  -0x1.1b9ab8p0,  -0x1.163df4p0,  -0x1.1014bp0,
     -0x1.095136p0,  -0x1.02233cp0,  -0x1.f569bep-1, -0x1.e652dap-1,
     -0x1.d0058ap-1, -0x1.b2bf1p-1,  -0x1.97262ep-1, -0x1.7d9424p-1,
     -0x1.662008p-1, -0x1.50bbbp-1,  -0x1.3d45e8p-1, -0x1.2b9552p-1,
     -0x1.144e9p-1,  -0x1.f2ea22p-2, -0x1.c5efcep-2, -0x1.9fe61ep-2,
     -0x1.7f6ac2p-2, -0x1.636bfep-2, -0x1.4b15bep-2, 0},
    {-0x1.d65f86p-2, -0x1.d79224p-2, -0x1.d9ec9ap-2, -0x1.dd57cep-2,
     -0x1.e1b5f8p-2, -0x1.e6e6p-2,   -0x1.ecc4ecp-2, -0x1.f330b6p-2,
     -0x1.fd7fdp-2,  -0x1.061892p-1, -0x1.0d97f8p-1, -0x1.14fa5cp-1,
     -0x1.1c1222p-1, -0x1.22c358p-1, -0x1.28ff26p-1, -0x1.2ebff2p-1,
     -0x1.366b5cp-1, -0x1.3f3526p-1, -0x1.467414p-1, -0x1.4c6b46p-1,
     -0x1.515794p-1, -0x1.556c56p-1, -0x1.58d35ep-1, -0x1.5bae2p-1,
     -0x1.5f1fp-1,   -0x1.62a66p-1,  -0x1.65467ep-1, -0x1.6745ccp-1,
     -0x1.68d292p-1, -0x1.6a0bfp-1,  -0x1.6b0756p-1, 0},
    {-0x1.9fd5bep-5, -0x1.851ba4p-5,  -0x1.6ac87ap-5,  -0x1.514a52p-5,
     -0x1.38ddbp-5,  -0x1.21a8c8p-5,  -0x1.0bc6a4p-5,  -0x1.ee85ecp-6,
     -0x1.b64cdcp-6, -0x1.747726p-6,  -0x1.3c7d84p-6,  -0x1.0d3f9cp-6,
     -0x1.cb1acap-7, -0x1.888844p-7,  -0x1.50bb64p-7,  -0x1.21ecp-7,
     -0x1.d33e98p-8, -0x1.629652p-8,  -0x1.115d26p-8,  -0x1.abe6b4p-9,
     -0x1.53aebp-9,  -0x1.1138acp-9,  -0x1.bce244p-10, -0x1.6e406cp-10,
     -0x1.17671p-10, -0x1.90658cp-11, -0x1.27b8e2p-11, -0x1.c032c4p-12,
     -0x1.5b30bp-12, -0x1.121798p-12, -0x1.b7f40ap-13, 0},
};

// gelu_erf is least at -root.
inline constexpr double gelu_root = 0x1.80ead197f00b4p-1;

// log2(2 gelu_erf'(-x) / (1 - x / root)). The error is absolute. Error: 2^-9.625.
inline constexpr float gelu_slope_coarse[] = {-0x1.3e1baap-10, -0x1.79144ap-2,  -0x1.2ebd86p-1, -0x1.eb439cp-6,
                                              0x1.183094p-8,   -0x1.783bc8p-12, 0x1.0edb02p-16, -0x1.41792ep-22};

// The same plus x^2 / (2 ln(2)), in x / (x + 8). The error is over 1 + x^2 / 2. Error: 2^-24.875.
inline constexpr float gelu_slope_full[] = {-0x1.88657ap1, 0x1.ce3b0ap2, -0x1.55010ap3, 0x1.1083ap2, 0x1.6ccfd4p4,
                                            -0x1.010cc4p6, 0x1.577c0ap6, -0x1.ec447cp5, 0x1.2df1e8p4};

// The first again, in pieces by the leading bits of 2.095 x + 2. The error is over 1 + x^2 / 2. Error: 2^-23.5.
inline constexpr float gelu_slope_pieces[][32] = {
    {-0x1.7e5bc4p-26, -0x1.8bf2cap-17, -0x1.758f2cp-14, -0x1.4ad9a8p-12, -0x1.9af7d4p-11, -0x1.9e8974p-10,
     -0x1.6c8946p-9,  -0x1.22e27ep-8,  -0x1.fddcb4p-8,  -0x1.ce7f3p-7,   -0x1.6f48c4p-6,  -0x1.09f33ap-5,
     -0x1.68217ap-5,  -0x1.cf9eb4p-5,  -0x1.1efc9cp-4,  -0x1.588112p-4,  -0x1.af8e44p-4,  -0x1.13611p-3,
     -0x1.4dae6cp-3,  -0x1.8585e4p-3,  -0x1.ba4ebap-3,  -0x1.ebcc1ap-3,  -0x1.0cfc78p-2,  -0x1.227828p-2,
     -0x1.3f5cc6p-2,  -0x1.61fd34p-2,  -0x1.7ff96ap-2,  -0x1.9a140ap-2,  -0x1.b0f12ep-2,  -0x1.c517d8p-2,
     -0x1.d6f624p-2,  -0x1.f4p9},
    {-0x1.8863aep-2, -0x1.881b42p-2, -0x1.87209ap-2, -0x1.8531f4p-2,
     -0x1.82304p-2,  -0x1.7e164cp-2, -0x1.78f0f8p-2, -0x1.72d8bep-2,
     -0x1.685c36p-2, -0x1.5808acp-2, -0x1.463254p-2, -0x1.33b1eap-2,
     -0x1.212c04p-2, -0x1.0f14cep-2, -0x1.fb715ap-3, -0x1.da8b26p-3,
     -0x1.ad9fcap-3, -0x1.77edep-3,  -0x1.49fe76p-3, -0x1.22e6fep-3,
     -0x1.01a846p-3, -0x1.caa86cp-4, -0x1.9a364cp-4, -0x1.709bc8p-4,
     -0x1.3d57cap-4, -0x1.06b7a4p-4, -0x1.b966ep-5,  -0x1.77992p-5,
     -0x1.43396cp-5, -0x1.18eceap-5, -0x1.eca008p-6, 0},
    {-0x1.1f28dcp-1, -0x1.204ed4p-1, -0x1.225928p-1, -0x1.250b42p-1,
     -0x1.2831ap-1,  -0x1.2ba1fap-1, -0x1.2f3a94p-1, -0x1.32e134p-1,
     -0x1.383e1cp-1, -0x1.3f1a5ep-1, -0x1.4558e2p-1, -0x1.4ae5aap-1,
     -0x1.4fc1f6p-1, -0x1.53f9f2p-1, -0x1.579e7cp-1, -0x1.5ac1aap-1,
     -0x1.5e9f2cp-1, -0x1.62a808p-1, -0x1.65ac9ep-1, -0x1.67f4bap-1,
     -0x1.69b39ap-1, -0x1.6b0da6p-1, -0x1.6c1cdp-1,  -0x1.6cf3b6p-1,
     -0x1.6de66p-1,  -0x1.6ecc54p-1, -0x1.6f6968p-1, -0x1.6fd80ap-1,
     -0x1.70280cp-1, -0x1.706342p-1, -0x1.708ff8p-1, 0},
    {-0x1.a65feep-5,  -0x1.728c28p-5,  -0x1.44b838p-5,  -0x1.1c6acap-5,
     -0x1.f2406cp-6,  -0x1.b4a30ep-6,  -0x1.7ef63ep-6,  -0x1.504432p-6,
     -0x1.15aecep-6,  -0x1.b029aep-7,  -0x1.52ca84p-7,  -0x1.0bb2ep-7,
     -0x1.aa7d8ap-8,  -0x1.567f56p-8,  -0x1.153e5p-8,   -0x1.c4531ep-9,
     -0x1.52bb5ap-9,  -0x1.d65538p-10, -0x1.4ee3dcp-10, -0x1.e7db8ap-11,
     -0x1.6aa9cep-11, -0x1.129156p-11, -0x1.a69ddcp-12, -0x1.4a17b4p-12,
     -0x1.d4aa04p-13, -0x1.3338d6p-13, -0x1.a29a64p-14, -0x1.268ceep-14,
     -0x1.aa15ap-15,  -0x1.3b89a8p-15, -0x1.dd05d4p-16, 0},
};

}  // namespace benchjit::math::fitted
