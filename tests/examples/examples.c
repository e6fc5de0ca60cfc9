/* An example is a pattern of operators' names, and words `parameter=value`. The parameter * stands for the
   other input tensors, and ? for the other optional parameters. The values:

       -              NULL
       3  0.5  BNSD   a number, or text
       [R,67]         an array, or a tensor's shape. R is the number of rows that the caller chose
       2x[R,67]       a list of tensors
       [R]~  [R]+     a tensor of moderate values; of positive ones
       [R]<5  [4,4]D  of whole numbers below 5; of positive definite matrices */
#include "examples.h"

#include <fenv.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEYED "seedTensor=[1] offsetTensor=[1] "
#define PAD_1D "self=[R,9] padding=[2,3] gradOutput=[R,14]"
#define PAD_2D "self=[R,6,9] padding=[2,3,1,4] gradOutput=[R,11,14]"
#define PAD_3D "self=[R,3,4,5] padding=[2,3,1,2,1,0] gradOutput=[R,4,7,10]"
#define WINDOWS "kernelSize=[3] stride=[2] padding=[1] divisorOverride=0 "
#define CONVOLUTION "*=[1]~ transposed=0 outputPadding=[0] groups=1 "
#define ATTENTION "?=- numKeyValueHeads=2 numHeads=4 softmaxLseFlag=0 "

static const struct {
    const char *operators, *arguments;
} examples[] = {
    {"AddLora",
     "y=[R,20]~ x=[R,8]~ weightB=[3,2,16,4]~ indices=[R]<3 weightAOptional=[3,2,4,8]~ ySliceSize=16"},
    {"?(Inplace)Addr", "vec1=[R] vec2=[67]"},
    {"AffineGrid", "theta=[R,2,3] size=[R,1,5,7]"},
    {"AmpUpdateScale", "*=[1]~ growthFactor=2"},
    {"@(Arange|Range)", "start=1 end=200 step=3"},
    {"@(Arange|Range)", "start=0.3 end=20.5 step=0.7"},
    {"AvgPool2d", "self=[R,3,9,11] kernelSize=[3,2] strides=[2,1] paddings=[1] divisorOverride=0"},
    {"AvgPool2d",
     "self=[R,20,9,11] kernelSize=[3] strides=[2] paddings=[1] countIncludePad=0 divisorOverride=0"},
    {"BatchMatMul", "self=[R,5,7]~ mat2=[R,7,3]~"},
    {"Bincount", "self=[R]<9 weights=[R]~ out=[9]"},
    {"CdistBackward", "grad=[R,6] x1=[R,9] x2=[6,9] cdist=[R,6]+"},
    {"Cdist", "x1=[R,9] x2=[40,9] p=2"},
    {"ChannelShuffle", "self=[R,6,5] groups=3"},
    {"ChunkCat", "dim=0 numChunks=3"},
    {"CoalesceSparse",
     "uniqueLen=[1] uniqueIndices=[R]<3 indices=[R,2]<1 values=[R,67]~ newIndicesOut=[3,2]<1"},
    {"ConfusionTranspose", "perm=[1,0] shape=[R,67]"},
    {"ConstantPadNd", "pad=[2,-1,0,3]"},
    {"Convolution", CONVOLUTION "input=[R,3,9,11]~ weight=[4,3,3,2]~ bias=[4]~"},
    {"Convolution", CONVOLUTION "input=[R,4,9,11]~ weight=[4,1,3,3]~ bias=[4]~ groups=4"},
    {"Convolution", CONVOLUTION "input=[R,4,5,6]~ weight=[4,3,3,3]~ bias=- stride=[2] transposed=1"},
    {"Convolution", CONVOLUTION "input=[2,8,90,100]~ weight=[8,8,3,3]~ bias=[8]~"},
    {"?(Inplace)Cumprod", "input=[R,67]~ dim=1"},
    {"Dot", "*=[R]~"},
    {"Dropout@(Backward|V3Grad)", "scale=1.25"},
    {"DropoutGenMaskV2*", KEYED "shape=[R,67]"},
    {"DropoutV3", "optionalNoiseShape=-"},
    {"Einsum", "tensors=2x[R,67]~ equation=ab,ab->a"},
    {"ExpSegsumBackward", "*=[R,9,9]~"},
    {"Expand", "size=[2,R,67]"},
    {"ForeachMulScalar", "scalar=[1]~ out=2x[R,67]"},
    {"FusedInferAttentionScoreV2", ATTENTION "query=[R,4,7,8]~ key=1x[R,2,20,8]~ value=1x[R,2,20,8]~ "
                                             "inputLayout=BNSD attenMaskOptional=[7,20]<2"},
    {"FusedInferAttentionScoreV2", ATTENTION "query=[1,600,32]~ key=1x[1,700,16]~ value=1x[1,700,16]~ "
                                             "inputLayout=BSH pseShiftOptional=[1,4,600,700]~"},
    {"@(GatherV2|IndexSelect)", "index=[30]<67"},
    {"@(GeGluV3|SwiGlu)", "*=[R,68]"},
    {"Ger", "self=[R] vec2=[67]"},
    {"Global*Pool", "self=[R,3,5,7]"},
    {"GroupNorm", "self=[R,6,20] *=[6]~ N=R C=6 HxW=20 group=2"},
    {"GroupedBiasAddGrad*", "gradY=[R,7,9] groupIdxOptional=-"},
    {"GroupedBiasAddGradV2", "gradY=[40,67]~ groupIdxOptional=[4]<10"},
    {"Histc", "bins=9 min=0 max=20"},
    {"Im2col", "self=[R,9,11] kernelSize=[3,2] dilation=[1,2] padding=[1,0] stride=[2,1]"},
    {"InplaceIndexCopy", "index=[1]<67 source=[R,1]"},
    {"Inplace?(Masked)FillTensor", "value=[1]~"},
    {"Inplace@(Normal|RandomWithoutFromTo)Tensor", KEYED},
    {"InplaceRandom?(Tensor)", KEYED "from=0 to=2"},
    {"InplaceRandom?(Tensor)", KEYED "from=3 to=100"},
    {"InplaceUniform?(Tensor)", KEYED "from=1 to=20"},
    {"@(Inverse|LinalgCholesky|Logdet|Slogdet)", "self=[R,6,6]D"},
    {"?(Fast)LayerNorm", "normalizedShape=[67] weightOptional=[67]~ biasOptional=[67]~"},
    {"?(Fast)LayerNorm", "input=[R,7] normalizedShape=[7] ?=-"},
    {"LinalgCross", "*=[R,3]"},
    {"@(LinalgQr|Qr|Svd)", "*=[R,7,5]~"},
    {"@(Matmul|Mm)", "self=[R,67]~ mat2=[67,9]~"},
    {"MaxPool", "self=[R,3,9,11] kernelShape=[3,2] strides=[2,1] autoPad=0"},
    {"Multinomial*", KEYED "self=[R,67]+ numsamples=5"},
    {"Multinomial*", KEYED "self=[R,67]+ numsamples=5 replacement=0"},
    {"Mv", "self=[R,67]~ vec=[67]~"},
    {"NormalFloatFloat", "out=[R,67]"},
    {"*Pad1d*", PAD_1D},
    {"*Pad2d*", PAD_2D},
    {"*Pad3d*", PAD_3D},
    {"Permute", "dims=[1,0]"},
    {"Repeat", "repeats=[2,3]"},
    {"RepeatInterleaveIntWithDim", "repeats=2 outputSize=134"},
    {"Rfft1D", "self=[R,67]~ n=-1"},
    {"Rfft1D", "self=[R,67]~ n=64 norm=3"},
    {"RotaryPositionEmbedding", "x=[R,68] *=[1,68]~"},
    {"RotaryPositionEmbedding", "*=[R,68] mode=0"},
    {"Scale", "x=[R,67] *=[67]"},
    {"SearchSorted?(s)", "sortedSequence=[67]~ sorter=-"},
    {"SignBitsPack", "self=[67]"},
    {"SignBitsUnpack", "self=[R]"},
    {"SimThreadExponential", "selfRef=[R] count=R"},
    {"SplitTensor", "self=[R,66] splitSections=33 out=2x[R,33]"},
    {"SplitWithSize", "self=[R,66] splitSize=[33,33] out=2x[R,33]"},
    {"Stft", "self=[R,67]~ windowOptional=[12]~ nFft=16 hopLength=5 winLength=12 onesided=0"},
    {"StridedSliceAssignV2", "inputValue=[R,10] begin=[3] end=[23] strides=[2]"},
    {"TransConvolutionWeight", "weightIn=[R,3,2,2] transposed=0"},
    {"TransformBiasRescaleQkv", "qkv=[R,5,24] qkvBias=[24] numHeads=2"},
    {"TriangularSolve", "self=[R,6,3]~ A=[R,6,6]D"},
    {"UnfoldGrad", "gradOut=[R,9,4] inputSizes=[R,20] size=4 step=2"},
    {"UpsampleNearest2d", "self=[R,2,5,7] outputSize=[9,4]"},
    {"WeightQuantBatchMatmulV2", "?=- x=[R,64]~ weight=[64,10] antiquantScale=[2,10]~ antiquantGroupSize=32"},
    {"@(Gather|?(Inplace)Scatter*)", "index=[R,50]<67 reduce=1"},
    {"Scatter", "index=[R,50]<67 reduce=2"},
    {"@(Index@(Add|Fill)|InplaceIndexFill)", "index=[30]<67 source=[R,30]"},
    {"IndexCopy", "index=[1]<67 source=[R,1]"},
    {"Index?(PutImpl)", "self=[R,9,8] selfRef=[R,9,8] indices=2x[30]<1 values=[30,8]~"},
    {"@(Take|InplacePut)", "index=[30]<67 source=[30]~"},
    {"RepeatInterleaveWithDim", "repeats=[67]<1 outputSize=0"},
    {"Embedding*", "weight=[9,67] selfRef=[9,67]~ grad=[R,67]~ indices=[R]<9 numWeights=9 normType=2"},
    {"NLLLoss?(Backward)", "self=[R,9]~ target=[R]<9 weight=[9]+ *=[1]+"},
    {"NLLLoss2d*", "self=[R,9,3,4]~ target=[R,3,4]<9 weight=[9]+ *=[1]+"},
    {"@(MaxPool2dWith@(Mask|Indices)|AdaptiveMaxPool2d|AdaptiveAvgPool2d|Upsample*2d?(V2))",
     "self=[R,3,9,11] " WINDOWS "outputSize=[4,5]"},
    {"@(MaxPool3dWithArgmax|AdaptiveMaxPool3d|?(Adaptive)AvgPool3d|Upsample*3d)",
     "self=[R,2,5,9,11] " WINDOWS "outputSize=[3,4,15]"},
    {"Upsample*1d?(V2)", "self=[R,3,11] outputSize=[17]"},
    {"Upsample*1dBackward", "gradOut=[R,3,17] outputSize=[17] inputSize=[R,3,11]"},
    {"Upsample*2dBackward", "gradOut=[R,3,4,15] outputSize=[4,15] inputSize=[R,3,9,11]"},
    {"Upsample*3dBackward", "gradOut=[R,3,2,4,15] outputSize=[2,4,15] inputSize=[R,3,3,9,11]"},
    {"*Pool2d*Backward", "self=[R,3,9,11] gradOutput=[R,3,5,6] indices=[R,3,5,6]<99 " WINDOWS},
    {"*Pool3d*Backward", "self=[R,3,9,11] gradOutput=[R,2,5,6] indices=[R,2,5,6]<99 " WINDOWS},
    {"MaxUnpool2d", "self=[R,3,1,1] indices=[R,3,1,1]<20 outputSize=[4,5]"},
    {"MaxUnpool3d", "self=[R,1,1,1] indices=[R,1,1,1]<40 outputSize=[2,4,5]"},
    {"Addmm", "self=[9]~ mat1=[R,67]~ mat2=[67,9]~"},
    {"Addmv", "self=[R]~ mat=[R,67]~ vec=[67]~"},
    {"@(Addbmm|Baddbmm)", "self=[5,3]~ batch1=[R,5,7]~ batch2=[R,7,3]~"},
    {"ApplyAdamWV2", "step=[1]+ vRef=[R,67]+"},
    {"BatchNorm", "input=[R,3,20] *=[3]+"},
    {"BatchNormBackward", "gradOut=[R,3,20] input=[R,3,20] *=[3]+ outputMask=[1,1,1]"},
    {"ConvolutionBackward",
     CONVOLUTION "gradOutput=[R,4,9,12]~ input=[R,3,9,11]~ weight=[4,3,3,2]~ outputMask=[1,1,1]"},
    {"FlashAttentionScore?(Grad)", "?=- *=[R,4,7,8]~ keepProb=1 headNum=4 inputLayout=BNSD sparseMode=2 "
                                   "attenMaskOptional=[7,7]<2 softmaxSum=[R,4,7,8]+"},
    {"Foreach!(MulScalar|NonFinite*)", "out=2x[R,67] roundMode=1"},
    {"ForeachNonFiniteCheckAndUnscale", "*=[1]~"},
    {"GeluBackwardV2", "approximate=none"},
    {"GroupNormBackward",
     "*=[R,6,20] mean=[R,2]~ rstd=[R,2]+ gamma=[6]~ N=R C=6 HxW=20 group=2 outputMask=[1,1,1]"},
    {"LayerNormBackward",
     "normalizedShape=[67] mean=[R,1]~ rstd=[R,1]+ ?=[67]~ gradInputOut=- outputMask=[1,1,1]"},
    {"BinaryCrossEntropy?(Backward)", "*=[R,67]+ gradOutput=[1]~"},
    {"Glu", "self=[R,68]"},
    {"GluBackward", "self=[R,68] gradOutput=[R,34]"},
    {"Prelu", "weight=[67]"},
};

const char *find_example(const foothillOperator *op, int number)
{
    const char *name = op->name + strcspn(op->name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++)
        if (fnmatch(examples[i].operators, name, FNM_EXTMATCH) == 0 && number-- == 0)
            return examples[i].arguments;
    return NULL;
}

/* The last word for that name counts. */
static const char *find_value(const char *example, const char *name)
{
    const char *value = NULL;
    size_t length = strlen(name);
    for (const char *word = example; *word; word += strcspn(word, " "), word += *word == ' ')
        if (strncmp(word, name, length) == 0 && word[length] == '=')
            value = word + length + 1;
    return value;
}

static const char *read_values(const char *text, int64_t rows, example_argument *argument)
{
    for (char *end; *text != ']'; text = end + (*end == 'R')) {
        int64_t value = strtoll(text + 1, &end, 10);
        argument->values[argument->count++] = *end == 'R' ? rows : value;
    }
    return text + 1;
}

/* The digest may have changed the rounding mode, which strtof follows. */
static double read_real(const char *text)
{
    int mode = fegetround();
    fesetround(FE_TONEAREST);
    double real = strtof(text, NULL);
    fesetround(mode);
    return real;
}

bool read_example(const char *example, const foothillParameter *parameter, int64_t rows,
                  example_argument *argument)
{
    const char *value = find_value(example, parameter->name);
    if (!value && parameter->flags & FOOTHILL_OPTIONAL)
        value = find_value(example, "?");
    if (!value && parameter->kind == FOOTHILL_TENSOR && parameter->flags & FOOTHILL_READ)
        value = find_value(example, "*");
    if (!value)
        return false;

    *argument = (example_argument){.members = 1};
    snprintf(argument->text, sizeof argument->text, "%.*s", (int)strcspn(value, " "), value);
    const char *text = argument->text, *bracket = strchr(text, '[');
    argument->absent = strcmp(text, "-") == 0;
    if (!bracket) {
        argument->real = *text == 'R' ? (double)rows : read_real(text);
        argument->values[0] = (int64_t)argument->real;
        argument->whole = !strchr(text, '.');
        return true;
    }
    if (bracket > text)
        argument->members = (int)strtol(text, NULL, 10);
    static const char marks[] = {
        [MODERATE] = '~', [POSITIVE] = '+', [DOMINANT_DIAGONAL] = 'D', [WHOLE_BELOW] = '<'};
    text = read_values(bracket, rows, argument);
    while (marks[argument->demand] != *text)
        argument->demand++;
    argument->bound = *text ? strtoll(text + 1, NULL, 10) : 0;
    return true;
}
