"""The English names of Hong Kong's jockeys and trainers of 2025/26.

Other names are learnt from races that are imported in both languages. These let today's Chinese pages
join an English history that ends before them.
"""

_NAMES = """
艾兆禮 A Atzeni, 巴度 A Badel, 艾道拿 B Avdulla, 周俊樂 C L Chau, 何澤堯 C Y Ho, 布浩榮 E Brown,
黃智弘 E C W Wong, 班德禮 H Bentley, 布文 H Bowman, 巫顯東 H T Mo, 袁幸堯 H Y Yuen, 莫雷拉 J Moreira,
奧爾民 J Orman, 梁家俊 K C Leung, 田泰安 K Teetan, 霍宏聲 L Ferraris, 希威森 L Hewitson, 蔡明紹 M Chadwick,
潘明輝 M F Poon, 楊明綸 M L Yeung, 黃寶妮 P N Wong, 金誠剛 R Kingscote, 鍾易禮 Y L Chung, 潘頓 Z Purton,
告東尼 A S Cruz, 桂福特 B Crawford, 方嘉柏 C Fownes, 葉楚航 C H Yip, 沈集成 C S Shum, 鄭俊偉 C W Chang,
大衛希斯 D A Hayes, 游達榮 D Eustace, 賀賢 D J Hall, 羅富全 F C Lor, 黎昭昇 J Richards, 蔡約翰 J Size,
丁冠豪 K H Ting, 文家良 K L Man, 呂健威 K W Lui, 廖康銘 M Newnham, 伍鵬志 P C Ng, 姚本輝 P F Yiu,
巫偉傑 W K Mo, 蘇偉賢 W Y So, 徐雨石 Y S Tsui
"""
_EITHER = dict(entry.strip().split(" ", 1) for entry in _NAMES.split(","))

ENGLISH = {"jockey": _EITHER | {"韋達": "D Whyte"}, "trainer": _EITHER | {"韋達": "D J Whyte"}}
"""By role, because the Club spelt one man's name differently once he turned trainer."""
